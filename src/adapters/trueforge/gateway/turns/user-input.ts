import { z } from 'zod';
import { keyOf } from '../../../../core/call.js';
import { NOTICE } from '../../../../core/holds/settlements.js';
import type { CallStatus, SessionState } from '../../../../core/sessions/session-state.js';
import { isObject } from '../../../../policy/call.js';
import type { AnswerItem } from '../../api/wire.js';
import type { UserInput } from '../../session/pause-guard.js';
import { resolveCall } from '../../transcript/resolve.js';
import type { Transcript } from '../../transcript/transcript.js';
import type { Pause, StoredCall } from '../../transcript/updates.js';
import { GatewayError } from '../errors.js';

const address = { thread_id: z.string().default('main'), tool_call_id: z.string() };
const ITEM = z.discriminatedUnion('type', [
  z.object({
    type: z.literal('user.tool_approval'),
    ...address,
    approval: z.object({ status: z.enum(['allow', 'deny']), reason: z.string().nullish() }),
  }),
  z.object({ type: z.literal('user.tool_response'), ...address, content: z.string().min(1) }),
]);

export type Item = z.output<typeof ITEM>;

const NOT_RUN = `${NOTICE} The turn ended before this call had a result. Make it again if it is still needed.`;

export const isOfType =
  (type: string) =>
  (item: unknown): boolean =>
    isObject(item) && item.type === type;

/** Anything but an answer to one call is refused: `allow_session`, for one, would stop a tool from pausing. */
export function answersIn(input: readonly unknown[]): Item[] {
  return input.map((item) => {
    const { data, error } = ITEM.safeParse(item);
    if (data) return data;
    if (isObject(item) && item.type === 'user.tool_approval_policy') {
      throw new GatewayError(
        403,
        'A tool cannot be allowed for a whole session here, because each of its calls is judged.',
      );
    }
    throw new GatewayError(400, z.prettifyError(error));
  });
}

/** Why the user cannot approve a call, if they cannot. */
function whyNotConfirmed(status: CallStatus | undefined, id: string): GatewayError | undefined {
  if (!status)
    return new GatewayError(409, `The call ${id} has not been judged yet. Wait until you are asked about it.`);
  if (status.decision === 'deny') return new GatewayError(403, status.refusal);
  return status.decision === 'hold' && !status.asksUser
    ? new GatewayError(403, `The call ${id} is waiting for an approver, and cannot be approved here.`)
    : undefined;
}

/** What a client's answers come to. An approval counts only for a call that the user was asked about, and a denial always counts. */
export function userInputOf(items: readonly Item[], pause: Pause<StoredCall>, { statuses }: SessionState): UserInput {
  const input = {
    turnId: pause.turnId,
    confirmed: new Set<string>(),
    denied: new Map<string, string | undefined>(),
    replies: new Map<string, AnswerItem>(),
  };
  const byAddress = new Map(pause.waiting.map((waiting) => [`${waiting.call.threadId}/${waiting.call.id}`, waiting]));
  for (const item of items) {
    const { thread_id, tool_call_id: id } = item;
    const waiting = byAddress.get(`${thread_id}/${id}`);
    // A call takes one answer.
    byAddress.delete(`${thread_id}/${id}`);
    if (!waiting || (waiting.waitsFor === 'reply') !== (item.type === 'user.tool_response')) {
      throw new GatewayError(422, `No call ${id} of the thread ${thread_id} is waiting for a ${item.type}.`);
    }
    const key = keyOf(waiting.call);
    if (item.type === 'user.tool_response') input.replies.set(key, item);
    else if (item.approval.status === 'deny') input.denied.set(key, item.approval.reason ?? undefined);
    else {
      const refusal = whyNotConfirmed(statuses[key], id);
      if (refusal) throw refusal;
      input.confirmed.add(key);
    }
  }
  return input;
}

/**
 * A turn that failed or was cancelled can leave calls open, which any next turn would run, whatever has been decided since.
 * This input closes each of them unrun instead, so that the model makes it again and it is judged anew.
 */
export function closingInput(items: readonly Item[], transcript: Transcript): Item[] {
  const given = new Map(items.map((item) => [`${item.thread_id}/${item.tool_call_id}`, item]));
  const open = transcript.openCalls().filter(({ call }) => resolveCall(call).tool !== 'create_sub_agent');
  const closing = open.map(({ call, request, answered, cutOff }): Item => {
    const about = { thread_id: call.threadId, tool_call_id: call.id };
    const own = given.get(`${call.threadId}/${call.id}`);
    given.delete(`${call.threadId}/${call.id}`);
    if (own?.type === 'user.tool_response' && request?.waitsFor === 'reply') return own;
    const isGated = request ? request.waitsFor === 'approval' : cutOff && resolveCall(call).server !== null;
    const needsApproval = own?.type === 'user.tool_approval' || (isGated && !answered);
    return needsApproval
      ? { type: 'user.tool_approval', ...about, approval: { status: 'deny', reason: NOT_RUN } }
      : { type: 'user.tool_response', ...about, content: NOT_RUN };
  });
  const [stray] = given.values();
  if (stray)
    throw new GatewayError(
      422,
      `No call ${stray.tool_call_id} is waiting for an answer. The gateway answers approvals itself.`,
    );
  return closing;
}
