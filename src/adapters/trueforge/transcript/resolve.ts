import { isObject } from '../../../policy/call.js';
import type { Pause, StoredCall } from './updates.js';
import type { WireToolCall } from '../api/wire.js';

/** What would really run. If that cannot be told, `fault` says why and `input` holds what there was. */
export interface Target {
  readonly server: string | null;
  readonly tool: string;
  readonly input: unknown;
  readonly fault?: string;
}

export interface ToolCall extends Omit<StoredCall, 'wire'>, Target {}

export const WRAPPER_TOOL = 'call_tool';

/** Reads the arguments of TrueForge's `call_tool`, which stands in for every tool that is not preloaded. */
export function unwrap(wrapper: unknown): Target {
  const {
    mcp_server: server,
    tool_name: tool,
    input = {},
  } = isObject(wrapper) ? wrapper : ({} as Record<string, unknown>);
  return typeof server === 'string' && typeof tool === 'string'
    ? { server, tool, input }
    : { server: null, tool: WRAPPER_TOOL, input: wrapper, fault: 'call_tool names no mcp_server and tool_name' };
}

function targetOf({ function: called, tool_info: info }: WireToolCall): Target {
  // `function.name` may be an alias, such as `shell1` for a second server's `shell`.
  const tool = info?.name ?? called?.name;
  const server = info?.server_name ?? null;
  const text = called?.arguments;
  if (!tool) return { server, tool: 'unknown', input: text, fault: 'it names no tool' };
  if (typeof text !== 'string') return { server, tool, input: text, fault: 'it has no argument text' };

  let input: unknown;
  try {
    input = JSON.parse(text || '{}');
  } catch {
    // The parser's own message would quote the arguments.
    return { server, tool, input: text, fault: 'its arguments are not valid JSON' };
  }
  // An MCP server may have a tool of its own by that name.
  const isBuiltIn = (info?.type ?? 'truefoundry-system') === 'truefoundry-system';
  return isBuiltIn && tool === WRAPPER_TOOL ? unwrap(input) : { server, tool, input };
}

export function resolveCall({ turnId, threadId, messageId, id, proposedAt, wire, tokens }: StoredCall): ToolCall {
  const target = wire
    ? targetOf(wire)
    : { server: null, tool: 'unknown', input: null, fault: `no stored message ${messageId} holds it` };
  return { turnId, threadId, messageId, id, proposedAt, tokens, ...target };
}

export const resolvePause = (pause: Pause<StoredCall>): Pause<ToolCall> => ({
  ...pause,
  waiting: pause.waiting.map((waiting) => ({ ...waiting, call: resolveCall(waiting.call) })),
});
