import { expiryOf } from '../../../core/holds/controls.js';
import type { HoldClosure } from '../../../core/holds/approval-service.js';
import { abandoned, byBridge, refusalOf, settle, type Settlement } from '../../../core/holds/settlements.js';
import type { Judgement } from '../../../policy/judgement.js';
import type { Halt, HoldDecision } from '../../../journal/control-events.js';
import { type Alert, callKey, type Verdict } from '../../../journal/events.js';
import { CANNOT_BE_HELD, PROPOSE_AGAIN } from '../contracts/answers.js';
import type { ToolCall } from '../transcript/resolve.js';
import type { Pause, WaitingCall } from '../transcript/updates.js';
import { alertOnce, type Context, keyOf } from '../../../core/records.js';
import type { SessionState } from '../../../core/session-state.js';

export { settle };

export const SETTLEMENTS = {
  approved: { decision: 'allow', code: 'HOLD_APPROVED', settled_by: 'person', reason: 'Approved in TrueForge.' },
  denied: { decision: 'deny', code: 'HOLD_DENIED', settled_by: 'person', reason: 'Denied in TrueForge.' },
  abandoned: abandoned('The session moved on before this call was answered.'),
  deleted: abandoned('The session was deleted before this call was answered.'),
  overtaken: byBridge('ASK_AGAIN', PROPOSE_AGAIN),
} as const satisfies Record<string, Settlement>;

/** How long a refused call may stay open to approval by hand while the hook gate is asked about its siblings. */
export const FORCED_WAIT_MS = 2000;

export const openHolds = (state: SessionState): Verdict[] =>
  Object.values(state.open).filter((verdict) => verdict.decision === 'hold');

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

/** The alert for a hold that one person denied here and another approved in TrueForge before the denial got there. */
export function overridden(verdict: Verdict, decision: HoldDecision | undefined, context: Context): Alert[] {
  if (verdict.decision !== 'allow' || decision?.approved !== false) return [];
  const message = `${verdict.tool} (${verdict.tool_call_id}) was approved in TrueForge although ${decision.by.name} denied it.`;
  return alertOnce(context, {
    turnId: verdict.turn_id,
    type: 'VERDICT_OVERRIDDEN',
    subject: callKey(verdict),
    message,
  });
}

/** Whether the pause must be answered now and whole, so that none of its calls can wait any longer. */
export const isForced = (pause: Pause<ToolCall>, state: SessionState): boolean =>
  pause.contract === 'new-turn' && pause.waiting.some(({ call }) => state.rulings[keyOf(call)]?.decision === 'deny');

/** What people have said, and what has become of the session's newest turn. */
export interface HoldInputs {
  /** By `hold_id`. Only those that came before TrueForge was read, so that no approval rests on an older reading. */
  readonly decisions: ReadonlyMap<string | undefined, HoldDecision>;
  readonly halt: Halt | undefined;
  readonly turnIsOver: boolean;
}

export interface Approval {
  readonly hold: Verdict;
  readonly decision: HoldDecision;
  /** As TrueForge has it now. */
  readonly call: ToolCall;
}

/** Whether a `new-turn` pause, which is answered whole, waits for nothing but its approvals to be carried out. */
function lacksOnlyApprovals(pause: Pause<ToolCall>, state: SessionState, { decisions }: HoldInputs): boolean {
  const isReady = ({ call }: WaitingCall<ToolCall>): boolean => {
    const verdict = state.open[keyOf(call)];
    return verdict?.decision === 'allow' || decisions.has(verdict?.hold_id);
  };
  return !pause.needsPerson && pause.waiting.every(isReady);
}

/**
 * The holds of a session that end now, and the approvals that are due to be checked. An approval is kept until its
 * answer can be sent, so that the check is the last thing before that.
 */
export function dueHolds(
  pause: Pause<ToolCall> | undefined,
  { state, now }: Context,
  standing: HoldInputs,
): { endings: HoldClosure[]; approvals: Approval[] } {
  const due = { endings: [] as HoldClosure[], approvals: [] as Approval[] };
  const holds = openHolds(state);
  if (holds.length === 0) return due;

  const calls = new Map(pause?.waiting.map(({ call }) => [keyOf(call), call]));
  const forced = !!pause && isForced(pause, state);
  const canAnswer = !!pause && (pause.contract === 'same-turn' || forced || lacksOnlyApprovals(pause, state, standing));
  for (const hold of holds) {
    const decision = standing.decisions.get(hold.hold_id);
    const call = calls.get(callKey(hold));
    const isLate = now >= expiryOf(hold);
    const end = (how: Settlement): unknown => due.endings.push({ verdict: settle(hold, how, now), knowing: decision });

    const refusal = refusalOf(hold, { decision, halt: standing.halt, now });
    if (refusal) end(refusal);
    else if (!call && (standing.turnIsOver || isLate)) end(SETTLEMENTS.abandoned);
    else if (call && decision && (canAnswer || isLate)) due.approvals.push({ hold, decision, call });
    else if (call && forced) end(SETTLEMENTS.overtaken);
  }
  return due;
}
