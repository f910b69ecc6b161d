import type { Judgement } from '../gate/judgement.js';
import type { Verdict } from '../journal/events.js';
import { CANNOT_BE_HELD, PROPOSE_AGAIN } from '../trueforge/answers.js';
import type { ToolCall } from '../trueforge/resolve.js';
import type { Pause, StoredCall, WaitingCall } from '../trueforge/steps.js';
import { type Context, iso, keyOf } from './records.js';
import type { SessionState } from './state.js';

type Settlement = Required<Pick<Verdict, 'decision' | 'code' | 'reason' | 'settled_by'>>;

export const SETTLEMENTS = {
  approved: { decision: 'allow', code: 'HOLD_APPROVED', settled_by: 'person', reason: 'Approved in TrueForge.' },
  denied: { decision: 'deny', code: 'HOLD_DENIED', settled_by: 'person', reason: 'Denied in TrueForge.' },
  abandoned: {
    decision: 'deny',
    code: 'HOLD_ABANDONED',
    settled_by: 'bridge',
    reason: 'The session moved on before anyone decided.',
  },
  overtaken: { decision: 'deny', code: 'ASK_AGAIN', settled_by: 'bridge', reason: PROPOSE_AGAIN },
} as const satisfies Record<string, Settlement>;

/** The verdict that ends a hold. What rode along with the hold is left out, or it would be reported twice. */
export function settle(
  { warnings, shadow, gate_decision_id, ...hold }: Verdict,
  how: Settlement,
  now: number,
): Verdict {
  return { ...hold, ...how, at: iso(now) };
}

export const openHolds = (state: SessionState): Verdict[] =>
  Object.values(state.open).filter((verdict) => verdict.decision === 'hold');

export const holdsIn = (pause: Pause<StoredCall>, state: SessionState): Verdict[] =>
  pause.waiting.flatMap(({ call }) => state.open[keyOf(call)] ?? []).filter(({ decision }) => decision === 'hold');

export const expiryOf = (hold: Verdict, timeoutMs: number): number => Date.parse(hold.at) + timeoutMs;

/** Nobody is asked about a call that no request lists, so holding one would let it run unseen. */
export const heldOnlyIfListed = (judgement: Judgement, { waitsFor }: WaitingCall<ToolCall>): Judgement =>
  judgement.decision === 'hold' && waitsFor === 'resume'
    ? { ...judgement, decision: 'deny', code: 'HOLD_UNAVAILABLE', reason: `${judgement.reason} ${CANNOT_BE_HELD}` }
    : judgement;

/** For a call that the hook gate has not judged by the time its pause must be answered. */
export function overtaken({ policy_hash }: Judgement): Judgement {
  const { decision, code, reason } = SETTLEMENTS.overtaken;
  return { decision, code, reason, policy_hash };
}

/** Whether the pause must be answered now and whole, so that none of its calls can wait any longer. */
export const isForced = (pause: Pause<ToolCall>, state: SessionState): boolean =>
  pause.contract === 'new-turn' && pause.waiting.some(({ call }) => state.rulings[keyOf(call)]?.decision === 'deny');

/** Ends the holds of a pause that have run out of time, and those that a refusal beside them overtakes. */
export function settleHolds(pause: Pause<ToolCall>, { state, now }: Context, timeoutMs: number): Verdict[] {
  const holds = holdsIn(pause, state);
  const hasExpired = (hold: Verdict): boolean => now >= expiryOf(hold, timeoutMs);
  const forced = isForced(pause, state) || (pause.contract === 'new-turn' && holds.some(hasExpired));

  return holds.flatMap((hold) => {
    if (!hasExpired(hold)) return forced ? settle(hold, SETTLEMENTS.overtaken, now) : [];
    const reason = `The hold timed out: nobody approved this call within ${timeoutMs / 1000} s. It was held because: ${hold.reason}`;
    return settle(hold, { decision: 'deny', code: 'HOLD_EXPIRED', settled_by: 'timeout', reason }, now);
  });
}
