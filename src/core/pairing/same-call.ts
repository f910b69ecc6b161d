import { NO_SESSION } from '../../journal/events.js';
import { isObject } from '../../policy/call.js';
import type { Caller, Target, ToolCall } from '../call.js';
import type { EarlierVerdict } from './recent-verdicts.js';

const squashed = (name: string): string => name.replace(/[^a-z0-9]/gi, '_');

/**
 * A model or a library may know a server's tool by an alias: `shell1` or `ops_shell` for `shell`, or `rows_delete` for
 * `rows.delete`. A coding agent's hook names the server of every tool that has one.
 */
export function isSameTool(earlier: EarlierVerdict, { server, tool }: Pick<Target, 'server' | 'tool'>): boolean {
  if (earlier.server !== null || earlier.source === 'hook') return earlier.server === server && earlier.tool === tool;
  if (server === null && earlier.tool === tool) return true;
  const [alias, name] = [squashed(earlier.tool), squashed(tool)];
  if (alias.startsWith(name) && /^\d*$/.test(alias.slice(name.length))) return true;
  return server !== null && [`${server}_${tool}`, `mcp_${server}_${tool}`].map(squashed).includes(alias);
}

/** A hook adds to a call the folder that the agent is in, which the model did not write. */
export function withoutFolder(call: ToolCall): ToolCall | undefined {
  if (call.server !== null || !isObject(call.input)) return undefined;
  const { cwd, ...input } = call.input;
  return cwd !== undefined ? { ...call, input } : undefined;
}

/** A verdict that names another session was on some other client's call. */
export const mayShareSession = (earlier: EarlierVerdict, { sessionId }: Caller): boolean =>
  earlier.session_id === NO_SESSION || sessionId === NO_SESSION || earlier.session_id === sessionId;

/** Where no user is named, the key's member stands in. */
const namedUser = ({ user, member }: Pick<Caller, 'user' | 'member'>): string | undefined =>
  user === member ? undefined : user;

/** An MCP session has an id of its own, which says nothing of the agent's. */
export function isSameCaller(earlier: EarlierVerdict, caller: Caller): boolean {
  const [before, now] = [namedUser(earlier), namedUser(caller)];
  return (
    earlier.workspace === caller.workspace &&
    earlier.member === caller.member &&
    (before === undefined || now === undefined || before === now) &&
    (caller.source === 'mcp' || mayShareSession(earlier, caller))
  );
}
