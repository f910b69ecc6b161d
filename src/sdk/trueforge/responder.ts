import type { Target } from '../../core/call.js';
import { unwrap, WRAPPER_TOOL } from '../../core/target.js';
import { requireGate } from '../gate/installed.js';
import type { CallContext, Guard } from '../gate/types.js';
import { HARNESS, refusalFrom } from './refusal.js';

export interface TrueforgeApprovalRequest {
  readonly threadId: string;
  readonly toolCallId: string;
  readonly toolName: string;
  /** The parsed arguments. */
  readonly input: unknown;
  /** The call's `tool_info.server_name`, if it has one. */
  readonly server?: string | undefined;
}

export type TrueforgeApprovalDecision = { status: 'allow' } | { status: 'deny'; reason: string };

export interface TrueforgeUserToolApprovalItem {
  type: 'user.tool_approval';
  thread_id: string;
  tool_call_id: string;
  approval: TrueforgeApprovalDecision;
}

export interface IntuticApprovalResponderOptions extends Pick<CallContext, 'sessionId' | 'agent' | 'user' | 'groups'> {
  readonly gate?: Guard | undefined;
}

const targetOf = ({ toolName: tool, input, server }: TrueforgeApprovalRequest): Target =>
  tool === WRAPPER_TOOL && server === undefined ? unwrap(input) : { server: server ?? null, tool, input };

/** Makes the function that answers a pause's approval requests, each with one item, in order. */
export function intuticApprovalResponder({ gate: given, ...about }: IntuticApprovalResponderOptions = {}): (
  requests: readonly TrueforgeApprovalRequest[],
) => Promise<TrueforgeUserToolApprovalItem[]> {
  async function answer(gate: Guard, request: TrueforgeApprovalRequest): Promise<TrueforgeUserToolApprovalItem> {
    const { threadId, toolCallId } = request;
    const reason = await refusalFrom(() => {
      const { server, tool, input, fault } = targetOf(request);
      const context = { ...about, harness: HARNESS, server: server ?? undefined, threadId, toolCallId, fault };
      return gate.guard(tool, input, context);
    });
    const approval = reason === undefined ? ({ status: 'allow' } as const) : ({ status: 'deny', reason } as const);
    return { type: 'user.tool_approval', thread_id: threadId, tool_call_id: toolCallId, approval };
  }

  return async (requests) => {
    const gate = requireGate(given);
    // Together, since none of these calls has run, and so none is another's prerequisite.
    return Promise.all(requests.map((request) => answer(gate, request)));
  };
}
