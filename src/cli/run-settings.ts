import { readFileSync } from 'node:fs';
import { UserError } from '../errors.js';
import { DEFAULT_CONTROL_PLANE_URL } from '../intutic/client.js';
import type { Connection } from '../trueforge/http.js';
import { requiredVariable, storeLocation, variable } from './environment.js';

/** The longest that a timer can wait. */
const MAX_MS = 2 ** 31 - 1;

export interface RunSettings {
  readonly trueforge: Connection;
  readonly controlPlane?: { readonly baseUrl: string; readonly apiKey: string; readonly workspaceId: string };
  readonly sessionIds?: readonly string[];
  readonly store: string;
  readonly host: string;
  readonly port: number;
  readonly useHookGate: boolean;
  readonly gateDeadlineMs: number;
  readonly holdTimeoutMs: number;
  readonly settleMs: number;
}

/** No message here quotes a value: a key pasted into the wrong variable would be printed. */
function baseUrl(name: string, text: string): string {
  const url = URL.canParse(text) ? new URL(text) : undefined;
  if (!url || !['http:', 'https:'].includes(url.protocol) || url.search || url.hash) {
    throw new UserError(
      `${name} is not a base URL. Write it like http://localhost:8790, with http:// or https:// and no query.`,
    );
  }
  if (url.username || url.password)
    throw new UserError(`${name} holds a user name or password. Give the key in its own variable.`);
  return url.href.replace(/(\/api\/v1)?\/*$/, '');
}

function wholeNumber(name: string, fallback: number, min: number, max: number): number {
  const text = variable(name) ?? String(fallback);
  if (!/^\d+$/.test(text) || Number(text) < min || Number(text) > max) {
    throw new UserError(`${name} must be a whole number from ${min} to ${max}.`);
  }
  return Number(text);
}

function flag(name: string, fallback: boolean): boolean {
  const text = variable(name)?.toLowerCase() ?? String(fallback);
  if (text !== 'true' && text !== 'false') throw new UserError(`${name} must be true or false.`);
  return text === 'true';
}

function token<Text extends string | undefined>(name: string, text: Text): Text {
  if (text !== undefined && !/^[\x21-\x7e]+$/.test(text))
    throw new UserError(`${name} must hold one token, with no spaces or line breaks.`);
  return text;
}

function trueforgeConnection(): Connection {
  const url = baseUrl(
    'TRUEFORGE_BASE_URL',
    requiredVariable('TRUEFORGE_BASE_URL', 'Set it to your TrueForge server, such as http://localhost:8790.'),
  );
  const apiKeyFile = variable('TRUEFORGE_API_KEY_FILE');
  if (apiKeyFile === undefined)
    return { baseUrl: url, apiKey: token('TRUEFORGE_API_KEY', variable('TRUEFORGE_API_KEY')) };
  let text: string;
  try {
    text = readFileSync(apiKeyFile, 'utf8').trim();
  } catch (error) {
    throw new UserError(
      `The file that TRUEFORGE_API_KEY_FILE names cannot be read (${(error as NodeJS.ErrnoException).code}).`,
    );
  }
  return { baseUrl: url, apiKeyFile, apiKey: token('The file that TRUEFORGE_API_KEY_FILE names', text) };
}

function controlPlaneSettings(): RunSettings['controlPlane'] {
  const required = (name: string): string =>
    token(name, requiredVariable(name, 'Set it, or pass --local to judge by local rules alone.'));
  return {
    apiKey: required('INTUTIC_API_KEY'),
    workspaceId: required('INTUTIC_WORKSPACE_ID'),
    baseUrl: baseUrl('INTUTIC_CONTROL_PLANE_URL', variable('INTUTIC_CONTROL_PLANE_URL') ?? DEFAULT_CONTROL_PLANE_URL),
  };
}

function sessionIds(): string[] | undefined {
  const ids = variable('TRUEFORGE_SESSION_IDS')
    ?.split(/[\s,]+/)
    .filter(Boolean);
  if (ids?.length === 0)
    throw new UserError('TRUEFORGE_SESSION_IDS names no session. List ids, or unset it to watch all.');
  return ids && [...new Set(ids)];
}

export const runSettings = (local: boolean): RunSettings => ({
  trueforge: trueforgeConnection(),
  controlPlane: local ? undefined : controlPlaneSettings(),
  sessionIds: sessionIds(),
  store: storeLocation(),
  host: variable('BRIDGE_HOST') ?? '127.0.0.1',
  port: wholeNumber('BRIDGE_PORT', 8795, 0, 65535),
  useHookGate: flag('BRIDGE_HOOK_GATE', true),
  gateDeadlineMs: wholeNumber('BRIDGE_GATE_DEADLINE_MS', 10_000, 1, MAX_MS),
  holdTimeoutMs: wholeNumber('BRIDGE_HOLD_TIMEOUT_MS', 3_600_000, 1, MAX_MS),
  settleMs: wholeNumber('BRIDGE_SETTLE_MS', 10_000, 1, MAX_MS),
});
