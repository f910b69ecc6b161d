import type { HoldDecision } from '../../journal/control-events.js';
import { callKey, type Verdict } from '../../journal/events.js';
import { type Batch, keyOf, type ToolCall } from '../call.js';
import { isUrgent } from '../judge-call.js';
import type { Session } from '../sessions/session.js';
import type { HoldClosure } from './approval-service.js';
import { expiryOf } from './controls.js';
import { abandoned, byBridge, OVERTAKEN, refusalOf, settle, type Settlement } from './settlements.js';

/** The holds to look at, and what is known of them. */
export interface Holds {
  readonly open: readonly Verdict[];
  /** By `hold_id`. */
  readonly decisions: ReadonlyMap<string | undefined, HoldDecision>;
  /** Whether those whose calls are not in the batch will never be asked for again. */
  readonly areGone?: boolean;
}

export interface Approval {
  readonly hold: Verdict;
  readonly decision: HoldDecision;
  /** As the adapter has it now. */
  readonly call: ToolCall;
}

export const MOVED_ON = abandoned('The session moved on before this call was answered.');

export function holdsIn(session: Session, open: readonly Verdict[]): Holds {
  const decisions = open.flatMap((hold) => session.decisionOn(hold) ?? []);
  return { open, decisions: new Map(decisions.map((decision) => [decision.hold_id, decision])) };
}

/**
 * The holds that end now, and the approvals that are due to be checked. An approval is kept until its call can be
 * released, so that the check is the last thing before that.
 */
export function dueHolds(
  batch: Batch,
  session: Session,
  { open, decisions, areGone }: Holds,
): { closures: HoldClosure[]; approvals: Approval[] } {
  const due = { closures: [] as HoldClosure[], approvals: [] as Approval[] };
  if (open.length === 0) return due;

  const [now, objection] = [session.now(), batch.objection?.()];
  const calls = new Map(batch.calls.map((call) => [keyOf(call), call]));
  const urgent = isUrgent(batch, session);
  const isReady = (call: ToolCall): boolean => {
    const verdict = session.openVerdict(call);
    return verdict?.decision === 'allow' || decisions.has(verdict?.hold_id);
  };
  const canRelease = batch.release === 'each' || urgent || (!batch.waitsForPerson && batch.calls.every(isReady));

  for (const hold of open) {
    const decision = decisions.get(hold.hold_id);
    const call = calls.get(callKey(hold));
    const isLate = !hold.repeatable && now >= expiryOf(hold);
    const end = (how: Settlement): unknown => due.closures.push({ verdict: settle(hold, how, now), knowing: decision });

    const refusal = refusalOf(hold, { decision, halt: session.halt(hold), now });
    if (refusal) end(refusal);
    else if (call?.objection) end(byBridge(call.objection));
    else if (objection) end(byBridge(objection));
    else if (!call && (areGone || isLate)) end(byBridge(MOVED_ON));
    else if (call && urgent && (!decision || batch.release === 'all-or-none')) end(byBridge(OVERTAKEN));
    else if (call && decision && (canRelease || isLate)) due.approvals.push({ hold, decision, call });
  }
  return due;
}
