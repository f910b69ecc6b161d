import { readFileSync } from 'node:fs';
import { UserError } from '../errors.js';
import { baseUrlOf, headerWordOf } from '../http/settings.js';
import { ControlPlane } from '../intutic/client.js';
import { DEFAULT_CONTROL_PLANE_URL } from '../intutic/hosted.js';
import type { Connection } from '../trueforge/http.js';
import { requiredVariable, storeLocation, variable } from './environment.js';

/** The longest that a timer can wait. */
const MAX_MS = 2 ** 31 - 1;

export interface RunSettings {
  readonly trueforge: Connection;
  readonly controlPlane?: ControlPlane;
  readonly sessionIds?: readonly string[];
  readonly store: string;
  readonly host: string;
  readonly port: number;
  readonly useHookGate: boolean;
  readonly gateDeadlineMs: number;
  readonly holdTimeoutMs: number;
  readonly settleMs: number;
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

function tokenIn(file: string): string {
  try {
    return readFileSync(file, 'utf8');
  } catch (error) {
    throw new UserError(
      `The file that TRUEFORGE_API_KEY_FILE names cannot be read (${(error as NodeJS.ErrnoException).code}).`,
    );
  }
}

function trueforgeConnection(): Connection {
  const url = requiredVariable('TRUEFORGE_BASE_URL', 'Set it to your TrueForge server, such as http://localhost:8790.');
  const baseUrl = baseUrlOf('TRUEFORGE_BASE_URL', url);
  const apiKeyFile = variable('TRUEFORGE_API_KEY_FILE');
  if (apiKeyFile)
    return { baseUrl, apiKeyFile, apiKey: headerWordOf('The token in TRUEFORGE_API_KEY_FILE', tokenIn(apiKeyFile)) };
  const apiKey = variable('TRUEFORGE_API_KEY');
  return { baseUrl, apiKey: apiKey && headerWordOf('TRUEFORGE_API_KEY', apiKey) };
}

function controlPlane(): ControlPlane {
  const fix = 'Set it, or pass --local to judge by local rules alone.';
  return new ControlPlane({
    apiKey: requiredVariable('INTUTIC_API_KEY', fix),
    workspaceId: requiredVariable('INTUTIC_WORKSPACE_ID', fix),
    baseUrl: variable('INTUTIC_CONTROL_PLANE_URL') ?? DEFAULT_CONTROL_PLANE_URL,
  });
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
  controlPlane: local ? undefined : controlPlane(),
  sessionIds: sessionIds(),
  store: storeLocation(),
  host: variable('BRIDGE_HOST') ?? '127.0.0.1',
  port: wholeNumber('BRIDGE_PORT', 8795, 0, 65535),
  useHookGate: flag('BRIDGE_HOOK_GATE', true),
  gateDeadlineMs: wholeNumber('BRIDGE_GATE_DEADLINE_MS', 10_000, 1, MAX_MS),
  holdTimeoutMs: wholeNumber('BRIDGE_HOLD_TIMEOUT_MS', 3_600_000, 1, MAX_MS),
  settleMs: wholeNumber('BRIDGE_SETTLE_MS', 10_000, 1, MAX_MS),
});
