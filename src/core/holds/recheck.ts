import type { Actor } from '../../journal/control-events.js';
import type { Verdict } from '../../journal/events.js';
import type { History } from '../../policy/history.js';
import type { Judgement } from '../../policy/judgement.js';
import { keyOf, type ToolCall } from '../call.js';
import type { Gatekeeper } from '../gatekeeper.js';
import { underNeverStore } from '../input/not-stored.js';
import { byRules, denial } from '../judge-call.js';
import { iso, isSameCall, recordedCall, recordedRuling } from '../records.js';
import type { Session } from '../sessions/session.js';
import { approversOf, stillNeeded } from './approvers.js';
import { halted, NOTICE } from './settlements.js';

export const CALL_CHANGED = {
  code: 'CALL_CHANGED',
  reason: 'The call has changed since it was judged, so that decision does not cover it.',
};

const NEEDS_APPROVAL_NOW = {
  code: 'ASK_AGAIN',
  reason: `${NOTICE} The rules changed while this call waited, and it needs an approval that it lacks. Propose it again.`,
};

/** The history from a call's own place in it: without itself, and without later calls that have not run yet. */
function before(history: History, key: string): History {
  const place = history.running.findIndex((call) => call.key === key);
  return place < 0 ? history : { ...history, running: history.running.slice(0, place) };
}

/** What today's rules say of a call that has waited, given what the adapter now has in its place. */
export function recheck(earlier: Verdict, call: ToolCall, gate: Gatekeeper, session: Session): Judgement {
  const context = session.context();
  if (!isSameCall(earlier, recordedCall(call, context), context.hashKey)) return denial(CALL_CHANGED, gate);
  return byRules(call, session.caller, gate, before(session.history, keyOf(call)), context.now);
}

/** An approval lifts a hold, unless today's rules ask for other approvers. Then the call has to be proposed again. */
export function underApproval(
  again: Judgement,
  approvedBy: readonly Actor[],
  gate: Gatekeeper,
  session: Session,
): Judgement {
  if (again.decision !== 'hold') return again;
  const isMet = stillNeeded(again.quorums, approvedBy, session.caller).length === 0;
  return isMet ? { ...again, decision: 'allow' } : denial(NEEDS_APPROVAL_NOW, gate);
}

/** A call that has been allowed cannot be held as well, so one that newer rules would hold has to be proposed again. */
function judgedAgain(allowed: Verdict, call: ToolCall, gate: Gatekeeper, session: Session): Judgement {
  const again = recheck(allowed, call, gate, session);
  if (allowed.code === 'HOLD_APPROVED') return underApproval(again, approversOf(allowed), gate, session);
  return again.decision === 'hold' ? denial(NEEDS_APPROVAL_NOW, gate) : again;
}

/** Whether the call has an unsent allow that came from a person, or from other rules than today's. */
export function needsRecheck(call: ToolCall, gate: Gatekeeper, session: Session): boolean {
  const allowed = session.openVerdict(call);
  if (allowed?.decision !== 'allow' || call.answered) return false;
  return allowed.settled_by !== undefined || allowed.policy_hash !== gate.policyHash;
}

/** The verdict that takes back an allow which has not been sent, if a halt has come or the rules no longer allow it. */
export function revocationOf(call: ToolCall, gate: Gatekeeper, session: Session): Verdict | undefined {
  const allowed = session.openVerdict(call);
  if (allowed?.decision !== 'allow' || call.answered) return undefined;
  const halt = session.halt();
  const objection = halt ? halted(halt) : (call.objection ?? session.pairing?.raceLostBy(call, allowed));
  if (!objection && !needsRecheck(call, gate, session)) return undefined;

  const judgement = objection ? denial(objection, gate) : judgedAgain(allowed, call, gate, session);
  if (judgement.decision !== 'deny') return undefined;
  const { warnings, shadow, gate_decision_id, rule_id, remote_rule, approver, approved_by, tokens, ...recorded } =
    allowed;
  return {
    ...recorded,
    ...recordedRuling(underNeverStore(call, gate.neverStore), judgement),
    ...(allowed.settled_by && { settled_by: 'bridge' }),
    allowed_at: allowed.at,
    at: iso(session.now()),
  };
}
