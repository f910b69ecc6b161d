import { stringifyJson } from '../../src/util/json.js';
import { cli } from '../support/cli.js';

// The fields by which each agent's events differ, as the real programs send them.
export const claude = (fields) => ({
  session_id: 'one',
  permission_mode: 'default',
  hook_event_name: 'PreToolUse',
  tool_name: 'Bash',
  tool_input: { command: 'ls' },
  tool_use_id: 'call_1',
  ...fields,
});
export const codex = (fields) => claude({ turn_id: 'turn_1', ...fields });
export const gemini = (fields) => ({
  session_id: 'one',
  hook_event_name: 'BeforeTool',
  tool_name: 'run_shell_command',
  tool_input: { command: 'ls' },
  ...fields,
});

export const running = (command, fields = {}) => ({ tool_input: { command }, ...fields });

export const hook = (event, options, ...args) =>
  cli(['hook', ...args], { ...options, stdin: typeof event === 'string' ? event : stringifyJson(event) });

/** Undefined if the reply leaves the call alone. */
export const reasonIn = (reply) => reply.reason ?? reply.hookSpecificOutput?.permissionDecisionReason;

export async function agentKeyOf(service) {
  const { stdout } = await service.cli('keys', 'create', 'laptop', '--role', 'agent', '--json');
  return JSON.parse(stdout).key;
}
