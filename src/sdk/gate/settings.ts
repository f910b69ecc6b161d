import { existsSync } from 'node:fs';
import { resolve } from 'node:path';
import { connectionIn, DecisionClient } from '../../adapters/agents/client.js';
import { messageOf } from '../../util/errors.js';
import { stringifyJson } from '../../util/json.js';
import { loadSopsOrThrow, type LocalRules } from '../../policy/sop-folder.js';
import { findSopsDir } from '../../policy/sop-location.js';
import { GateClient } from './client.js';
import { setting } from './environment.js';
import { GateError } from './errors.js';
import type { GateConfig } from './types.js';

const MAX_TIMER_MS = 2 ** 31 - 1;
const NO_IMAGE_CHECK = "Intutic's image allowlist is not supported. Write a rule that demands @sha256: instead";

/** What an enforcing gate judges by. */
export interface Settings {
  readonly sopsDir: string | undefined;
  readonly local: LocalRules;
  /** Absent when there is no API key. */
  readonly remote?: { readonly client: GateClient; readonly workspaceId: string };
  readonly useHookGate: boolean;
  readonly useRemoteRules: boolean;
  readonly gateDeadlineMs: number;
  readonly holdTimeoutMs: number;
}

export function clientFromEnvironment({ workspaceId }: GateConfig): GateClient | null {
  const apiKey = setting('API_KEY');
  if (!apiKey) return null;
  return new GateClient({
    apiKey,
    workspaceId: setting('WORKSPACE_ID', workspaceId),
    sessionId: setting('SESSION_ID'),
  });
}

function duration(name: string, ms: number): number {
  if (Number.isInteger(ms) && ms >= 1 && ms <= MAX_TIMER_MS) return ms;
  throw new GateError(`${name} must be a whole number from 1 to ${MAX_TIMER_MS}.`);
}

/** The client of the bridge that decides, if there is one. Throws if it is only half named. */
export function bridgeOf({ bridgeUrl, bridgeKey, ...config }: GateConfig): DecisionClient | undefined {
  const { BRIDGE_URL, BRIDGE_AGENT_KEY } = process.env;
  try {
    const connection = connectionIn({
      BRIDGE_URL: bridgeUrl || BRIDGE_URL,
      BRIDGE_AGENT_KEY: bridgeKey || BRIDGE_AGENT_KEY,
    });
    if (!connection && bridgeUrl) throw new Error('bridgeUrl needs a key. Pass bridgeKey, or set BRIDGE_AGENT_KEY.');
    if (!connection) return undefined;
    refuseImageAllowlist(config);
    const { gateDeadlineMs, holdTimeoutMs } = config;
    if (holdTimeoutMs !== undefined) duration('holdTimeoutMs', holdTimeoutMs);
    const timeoutMs = gateDeadlineMs === undefined ? undefined : duration('gateDeadlineMs', gateDeadlineMs);
    return new DecisionClient(connection, { stringify: stringifyJson, timeoutMs });
  } catch (error) {
    throw new GateError(messageOf(error));
  }
}

function loadLocal({ sopsDir: named, rules }: GateConfig, cwd: string): Pick<Settings, 'sopsDir' | 'local'> {
  try {
    const explicit = setting('SOPS_DIR', named);
    const sopsDir = rules === undefined || explicit ? findSopsDir({ explicit, cwd }) : undefined;
    return { sopsDir, local: loadSopsOrThrow(sopsDir, typeof rules === 'string' ? { rules } : rules) };
  } catch (error) {
    throw new GateError(messageOf(error));
  }
}

function remoteOf(client: GateClient | null, config: GateConfig): Settings['remote'] {
  if (!client?.apiKey) return undefined;
  const workspaceId = client.workspaceId || setting('WORKSPACE_ID', config.workspaceId);
  if (workspaceId) return { client, workspaceId };
  throw new GateError('There is an API key but no workspace. Pass workspaceId, or set INTUTIC_WORKSPACE_ID.');
}

function refuseImageAllowlist(config: GateConfig): void {
  if (config.allowlistPath !== undefined) throw new GateError(`${NO_IMAGE_CHECK}, and drop allowlistPath.`);
  // Intutic's gate obeys this file unasked, so ignoring it would switch a check off in silence.
  const allowlist = resolve(config.repoRoot ?? '.', '.intutic/image-allowlist.json');
  if (existsSync(allowlist)) throw new GateError(`${NO_IMAGE_CHECK}, and remove ${allowlist}.`);
}

/** Throws unless the gate would enforce all that it was asked to. */
export function settingsOf(config: GateConfig, client: GateClient | null): Settings {
  refuseImageAllowlist(config);
  const settings = {
    ...loadLocal(config, resolve(config.repoRoot ?? '.')),
    remote: remoteOf(client, config),
    useHookGate: config.useHookGate !== false,
    useRemoteRules: config.useSopRules !== false,
    gateDeadlineMs: duration('gateDeadlineMs', config.gateDeadlineMs ?? 10_000),
    holdTimeoutMs: duration('holdTimeoutMs', config.holdTimeoutMs ?? 3_600_000),
  };
  const hasLocalRules = settings.sopsDir !== undefined || settings.local.sops.length > 0;
  if (hasLocalRules || (settings.remote && (settings.useHookGate || settings.useRemoteRules))) return settings;
  const remoteFix = settings.remote ? 'Turn on useSopRules or useHookGate' : 'Set INTUTIC_API_KEY';
  throw new GateError(
    `The gate has nothing to enforce. ${remoteFix} to use the control plane, or put rules in .intutic/sops or ` +
      'the folder that INTUTIC_SOPS_DIR names. "trueforge-bridge init" writes a first one.',
  );
}
