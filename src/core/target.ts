import { isObject, type ToolInput } from '../policy/call.js';
import { parseJson } from '../util/json.js';
import type { Target } from './call.js';

/** The built-in tool through which TrueForge's agents call every tool that is not preloaded. */
export const WRAPPER_TOOL = 'call_tool';

/** The call inside the wrapper's arguments. */
export function unwrap(wrapper: unknown): Target {
  const { mcp_server: server, tool_name: tool, input = {} }: ToolInput = isObject(wrapper) ? wrapper : {};
  return typeof server === 'string' && typeof tool === 'string'
    ? { server, tool, input }
    : { server: null, tool: WRAPPER_TOOL, input: wrapper, fault: 'call_tool names no mcp_server and tool_name' };
}

/** Reads a call whose arguments a model wrote as text. Only a built-in is unwrapped: a server's tool may share the name. */
export function readTarget(server: string | null, tool: string | undefined, text: unknown, isBuiltIn: boolean): Target {
  if (!tool) return { server, tool: 'unknown', input: text, fault: 'it names no tool' };
  if (typeof text !== 'string') return { server, tool, input: text, fault: 'it has no argument text' };
  const input = parseJson(text || '{}');
  if (input === undefined) return { server, tool, input: text, fault: 'its arguments are not valid JSON' };
  return isBuiltIn && tool === WRAPPER_TOOL ? unwrap(input) : { server, tool, input };
}

/** `mcp__ops__shell` is the tool `shell` of the server `ops`. */
export function splitName(name: string): { server?: string; tool: string } {
  const [, server, tool = name] = /^mcp__(.+?)__(.+)$/s.exec(name) ?? [];
  return { server, tool };
}
