import type { Pause, WaitingCall } from '../transcript/updates.js';
import type { AnswerItem } from '../api/wire.js';

interface Addressed {
  readonly threadId: string;
  readonly messageId: string;
  readonly id: string;
}

/** Where a call stands. `refusal` is what the agent is told. */
export type Ruling = { readonly decision: 'allow' | 'hold' } | { readonly decision: 'deny'; readonly refusal: string };

export interface Answer<Call> {
  readonly to: WaitingCall<Call>;
  readonly item: AnswerItem;
}

const NOTICE_FROM = '[trueforge-bridge] This notice is from the gate, not from a person.';
const ASK_AGAIN = `${NOTICE_FROM} Another call in the same step was refused, so nobody saw this question. Ask it again.`;

/** Why a held call is not left waiting beside a refused one. */
export const PROPOSE_AGAIN = `${NOTICE_FROM} Another call in the same step was refused before this one was decided. Propose it again.`;

/** Why an allow that had to wait is taken back, when a rule has been added that holds its call. */
export const NEEDS_APPROVAL_NOW = `${NOTICE_FROM} The rules changed while this call waited, and it now needs approval. Propose it again.`;

/** Why a held call that no request lists is refused: any answer to its siblings, even a denial, would run it. */
export const CANNOT_BE_HELD =
  "It needs a person's approval, but TrueForge does not offer this tool for approval. Add it to require_approval_for_tools.";

function answer<Call extends Addressed>(to: WaitingCall<Call>, ruling: Ruling | undefined): Answer<Call>[] {
  const address = { thread_id: to.call.threadId, tool_call_id: to.call.id };
  if (to.waitsFor === 'reply') return [{ to, item: { type: 'user.tool_response', ...address, content: ASK_AGAIN } }];

  const refusal =
    ruling?.decision === 'allow' ? undefined : ruling?.decision === 'deny' ? ruling.refusal : PROPOSE_AGAIN;
  if (to.waitsFor === 'resume') {
    // An unlisted call takes no approval. Supplying its result is what keeps it from running.
    return refusal === undefined ? [] : [{ to, item: { type: 'user.tool_response', ...address, content: refusal } }];
  }
  const approval =
    refusal === undefined ? ({ status: 'allow' } as const) : ({ status: 'deny', reason: refusal } as const);
  return [{ to, item: { type: 'user.tool_approval', ...address, approval } }];
}

/**
 * The answers to send for a pause, given the rulings so far. This, and the route they go to, is all that differs
 * between the two contracts.
 */
export function answersFor<Call extends Addressed>(
  pause: Pause<Call>,
  rulingOf: (call: Call) => Ruling | undefined,
): Answer<Call>[] {
  const calls = pause.waiting.filter(({ waitsFor }) => waitsFor !== 'reply');
  const decisionOf = ({ call }: WaitingCall<Call>): Ruling['decision'] | undefined => rulingOf(call)?.decision;
  const isDecided = (waiting: WaitingCall<Call>): boolean => (decisionOf(waiting) ?? 'hold') !== 'hold';

  if (pause.contract === 'same-turn') {
    // Answering a message sets off its unlisted calls, so those must be decided first.
    const unsafe = new Set(
      calls.filter((each) => each.waitsFor === 'resume' && !isDecided(each)).map((each) => each.call.messageId),
    );
    return calls
      .filter((each) => isDecided(each) && !unsafe.has(each.call.messageId))
      .flatMap((each) => answer(each, rulingOf(each.call)));
  }

  // A new-turn pause is answered whole. A refused call forces that now, before anyone can approve it by hand.
  const forced = calls.some((each) => decisionOf(each) === 'deny') && calls.every((each) => decisionOf(each));
  const complete = calls.length === pause.waiting.length && calls.every(isDecided) && !pause.needsPerson;
  return forced || complete ? pause.waiting.flatMap((each) => answer(each, rulingOf(each.call))) : [];
}
