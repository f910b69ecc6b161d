import { UserError } from '../../util/errors.js';
import { baseUrlOf } from '../../util/http/settings.js';
import { ControlPlane } from '../../integrations/intutic/client.js';
import { DEFAULT_CONTROL_PLANE_URL } from '../../integrations/intutic/hosted.js';
import type { Connection } from '../../adapters/trueforge/api/http.js';
import { undiciJsonClient } from '../../util/http/undici-client.js';
import {
  flag,
  holdTimeoutMs,
  MAX_MS,
  requiredVariable,
  storeLocation,
  integerVariable,
  variable,
} from './environment.js';
import { secretIn, tokenIn } from './token.js';

/** What `serve`, `run` and `proxy` have in common. */
export interface ServiceSettings {
  readonly role: 'serve' | 'run' | 'proxy';
  readonly controlPlane?: ControlPlane;
  readonly store: string;
  readonly host: string;
  readonly port: number;
  /** The variable that sets `port`. */
  readonly portVariable: string;
  readonly useHookGate: boolean;
  readonly gateDeadlineMs: number;
  readonly holdTimeoutMs: number;
}

export interface RunSettings extends ServiceSettings {
  readonly trueforge: Connection;
  readonly sessionIds?: readonly string[];
  readonly settleMs: number;
}

export function trueforgeConnection(): Connection {
  const url = requiredVariable('TRUEFORGE_BASE_URL', 'Set it to your TrueForge server, such as http://localhost:8790.');
  const baseUrl = baseUrlOf('TRUEFORGE_BASE_URL', url);
  const apiKeyFile = variable('TRUEFORGE_API_KEY_FILE');
  const apiKey = apiKeyFile
    ? tokenIn(apiKeyFile, 'the file that TRUEFORGE_API_KEY_FILE names', 'Check its path.')
    : secretIn('TRUEFORGE_API_KEY');
  return { baseUrl, apiKey, apiKeyFile };
}

/** Either variable counts, so that losing the other is an error and not a quiet change to local rules. */
export const hasIntuticAccount = (): boolean =>
  (variable('INTUTIC_API_KEY') ?? variable('INTUTIC_WORKSPACE_ID')) !== undefined;

export function controlPlane(): ControlPlane {
  const fix = 'Set it, or pass --local to judge by local rules alone.';
  return new ControlPlane({
    apiKey: requiredVariable('INTUTIC_API_KEY', fix),
    workspaceId: requiredVariable('INTUTIC_WORKSPACE_ID', fix),
    baseUrl: variable('INTUTIC_CONTROL_PLANE_URL') ?? DEFAULT_CONTROL_PLANE_URL,
    client: undiciJsonClient(),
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

export const serviceSettings = (local: boolean, portVariable: string, defaultPort: number): ServiceSettings => ({
  role: 'proxy',
  controlPlane: local ? undefined : controlPlane(),
  store: storeLocation(),
  host: variable('BRIDGE_HOST') ?? '127.0.0.1',
  port: integerVariable(portVariable, defaultPort, 0, 65535),
  portVariable,
  useHookGate: flag('BRIDGE_HOOK_GATE', true),
  gateDeadlineMs: integerVariable('BRIDGE_GATE_DEADLINE_MS', 10_000, 1, MAX_MS),
  holdTimeoutMs: holdTimeoutMs(),
});

export const runSettings = (local: boolean): RunSettings => ({
  trueforge: trueforgeConnection(),
  ...serviceSettings(local, 'BRIDGE_PORT', 8795),
  role: 'run',
  sessionIds: sessionIds(),
  settleMs: integerVariable('BRIDGE_SETTLE_MS', 10_000, 1, MAX_MS),
});
