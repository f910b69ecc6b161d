import { randomUUID } from 'node:crypto';
import type { Caller, ToolCall } from '../../../core/call.js';
import type { McpCall, Origin } from './decider.js';

/** Whose call it is, and which. */
export interface Identified {
  readonly caller: Caller;
  /** Laid over the call that the governor gets. */
  readonly call: Pick<ToolCall, 'id' | 'messageId' | 'turnId' | 'threadId'> & Partial<ToolCall>;
}

export type Identify = (call: McpCall) => Identified | Promise<Identified>;

/** The stateless calls of one key are one session, unless they name their own, so that counts and holds still apply. */
export function callerOf({ sessionId, namedSession, identity, traceparent }: Origin): Caller {
  const { workspace, member, groups, agent = null, key } = identity;
  const session = namedSession ?? sessionId ?? (key === undefined ? 'mcp' : `mcp-${key}`);
  return {
    source: 'mcp',
    sessionId: session,
    agent,
    harness: 'generic',
    workspace,
    member,
    user: member,
    groups,
    traceparent,
  };
}

/** By what the gateway itself knows. Each request is a new call, since clients use their ids again. */
export function identifyAlone(call: McpCall): Identified {
  const id = randomUUID();
  return { caller: callerOf(call), call: { id, messageId: 'mcp', turnId: id, threadId: 'main' } };
}
