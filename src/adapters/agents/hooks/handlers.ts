import type { CodingAgent } from './events.js';
import { HOOK_PATH } from './replies.js';

/** An agent that ends a hook at its time limit may then run the call, so the wait for an approver ends well before. */
const WAIT_SECONDS = 300;
const LIMIT_SECONDS = 360;

export interface Handlers {
  readonly before: Record<string, unknown>;
  readonly after: Record<string, unknown>;
}

/** What goes into an agent's settings. `program` is a shell's way to start the bridge. */
export function commandHandlers(agent: CodingAgent, program: string, options: readonly string[]): Handlers {
  const command = [program, 'hook', ...options].join(' ');
  // Any other status, such as that of a program which is missing, would let the call run.
  const before = { type: 'command', command: `${command} --wait ${WAIT_SECONDS} || exit 2` };
  const after = { type: 'command', command };
  if (agent !== 'gemini-cli') return { before: { ...before, timeout: LIMIT_SECONDS, onFailure: 'block' }, after };
  // In GitHub Actions, and where it is told to, Gemini CLI keeps most variables from its hooks.
  const names = ['BRIDGE_URL', 'BRIDGE_AGENT_KEY', 'BRIDGE_STORE'];
  const env = Object.fromEntries(names.map((name) => [name, `\${${name}:-}`]));
  return { before: { ...before, timeout: LIMIT_SECONDS * 1000, env }, after: { ...after, env } };
}

/** Only Claude Code has HTTP hooks. */
export function httpHandlers(bridgeUrl: string): Handlers {
  const url = bridgeUrl.replace(/\/+$/, '') + HOOK_PATH;
  const key = { headers: { Authorization: 'Bearer $BRIDGE_AGENT_KEY' }, allowedEnvVars: ['BRIDGE_AGENT_KEY'] };
  return {
    before: { type: 'http', url: `${url}?wait=${WAIT_SECONDS}`, ...key, timeout: LIMIT_SECONDS, onFailure: 'block' },
    after: { type: 'http', url, ...key },
  };
}
