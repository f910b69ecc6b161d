import type { ToolCall } from '../../../core/call.js';
import { NOTICE, OVERTAKEN } from '../../../core/holds/settlements.js';
import type { CallStatus } from '../../../core/sessions/session-state.js';
import type { AnswerItem } from '../api/wire.js';
import type { WaitingCall } from '../transcript/updates.js';

export type Addressed = Pick<ToolCall, 'threadId' | 'messageId' | 'id'>;

export interface Answer<Call> {
  readonly to: WaitingCall<Call>;
  readonly item: AnswerItem;
}

export type StatusOf<Call> = (call: Call) => CallStatus | undefined;

const ASK_AGAIN = `${NOTICE} Another call in the same step was refused, so nobody saw this question. Ask it again.`;

export const isUnconfirmed = (status: CallStatus | undefined): boolean =>
  status?.decision === 'allow' && !!status.unconfirmed;

export const asksUser = (status: CallStatus | undefined): boolean => status?.decision === 'hold' && !!status.asksUser;

/** Whether a call is denied, or allowed and waits for nobody. */
export const isDecided = (status: CallStatus | undefined): boolean =>
  (status?.decision ?? 'hold') !== 'hold' && !isUnconfirmed(status);

/** What TrueForge is told of one call. */
export function answerTo<Call extends Addressed>(
  to: WaitingCall<Call>,
  status: CallStatus | undefined,
): Answer<Call>[] {
  const address = { thread_id: to.call.threadId, tool_call_id: to.call.id };
  if (to.waitsFor === 'reply')
    return [{ to, item: to.reply ?? { type: 'user.tool_response', ...address, content: ASK_AGAIN } }];

  const refusal = status?.decision === 'deny' ? status.refusal : isDecided(status) ? undefined : OVERTAKEN.reason;
  if (to.waitsFor === 'resume') {
    // An unlisted call takes no approval. Supplying its result is what keeps it from running.
    return refusal === undefined ? [] : [{ to, item: { type: 'user.tool_response', ...address, content: refusal } }];
  }
  const approval =
    refusal === undefined ? ({ status: 'allow' } as const) : ({ status: 'deny', reason: refusal } as const);
  return [{ to, item: { type: 'user.tool_approval', ...address, approval } }];
}
