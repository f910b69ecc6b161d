import { actorName, type Halt, type HoldDecision } from '../../journal/control-events.js';
import type { Verdict } from '../../journal/events.js';
import type { Judgement } from '../../policy/judgement.js';
import type { Objection } from '../call.js';
import { expiryOf } from './controls.js';
import { usableUntil } from './repeatable.js';

/** How a hold ends. What it leaves unsaid stays as it was in the hold. */
export type Settlement = Required<Pick<Verdict, 'decision' | 'code' | 'reason' | 'settled_by'>> &
  Partial<Judgement & Pick<Verdict, 'approver' | 'approved_by' | 'needs_confirmation'>>;

export const byBridge = (objection: Objection): Settlement => ({
  decision: 'deny',
  ...objection,
  settled_by: 'bridge',
});

export const abandoned = (reason: string): Objection => ({ code: 'HOLD_ABANDONED', reason });

export const NOT_RELEASED = abandoned(
  'The proxy that held this call stopped before it could release it, so the call did not run. The agent must make it again.',
);

const UNUSED = abandoned('The call was approved, but the agent did not make it again in time, so it did not run.');

/** For a copy of a held call, when another copy was let through. */
export const APPROVAL_USED = {
  code: 'APPROVAL_USED',
  reason: 'This call was let through once, for another request that made it too. To run it again needs a new approval.',
};

export const NOTICE = '[trueforge-bridge] This notice is from the gate, not from a person.';

/** For a call that is still undecided when its batch must be answered. */
export const OVERTAKEN = {
  code: 'ASK_AGAIN',
  reason: `${NOTICE} Another call in the same step was refused before this one was decided. Propose it again.`,
};

/** The verdict that ends a hold. What rode along with the hold is left out, or it would be reported twice. */
export function settle(
  { warnings, shadow, gate_decision_id, expires_at, approver, tokens, ...hold }: Verdict,
  how: Settlement,
  now: number,
): Verdict {
  // A refusal by the gate names its own rule, or none.
  const { rule_id, remote_rule, ...uncited } = hold;
  const isByGate = how.decision === 'deny' && how.policy_hash !== undefined;
  return { ...(isByGate ? uncited : hold), ...how, at: new Date(now).toISOString() };
}

export const signed = (
  verb: string,
  { by, reason, approved_by = [by] }: Pick<HoldDecision, 'by' | 'reason' | 'approved_by'>,
): string => `${verb} by ${approved_by.map(actorName).join(' and ')}${reason === undefined ? '.' : `: ${reason}`}`;

export const halted = (halt: Halt): Objection => ({ code: 'HALTED', reason: signed('Halted', halt) });

export const decided = (decision: HoldDecision): Settlement => ({
  ...(decision.approved ? { decision: 'allow', code: 'HOLD_APPROVED' } : { decision: 'deny', code: 'HOLD_DENIED' }),
  settled_by: 'person',
  approver: decision.by,
  ...(decision.approved_by && { approved_by: decision.approved_by }),
  // The chat's user has just been asked.
  ...(decision.by.via === 'chat' && { needs_confirmation: undefined }),
  reason: signed(decision.approved ? 'Approved' : 'Denied', decision),
});

export function expired(hold: Verdict): Settlement {
  const seconds = (expiryOf(hold) - Date.parse(hold.at)) / 1000;
  const reason = `The hold timed out: nobody approved this call within ${seconds} s. It was held because: ${hold.reason}`;
  return { decision: 'deny', code: 'HOLD_EXPIRED', settled_by: 'timeout', reason };
}

/** What denies a hold now, if anything does. A decision that came in time outlasts the timeout, but not a halt. */
export function refusalOf(
  hold: Verdict,
  { decision, halt, now }: { decision?: HoldDecision; halt?: Halt; now: number },
): Settlement | undefined {
  if (decision?.approved === false) return decided(decision);
  if (halt) return byBridge(halted(halt));
  if (decision) return hold.repeatable && now >= usableUntil(hold, decision) ? byBridge(UNUSED) : undefined;
  return now >= expiryOf(hold) ? expired(hold) : undefined;
}

/** A denial that the gate gives a call after a person has approved it. */
export const overruled = ({ warnings, shadow, reason, ...refusal }: Judgement): Settlement => ({
  ...refusal,
  reason: reason ?? refusal.code,
  settled_by: 'bridge',
});

/** How a hold ends when its call comes again and is not held. A failure that may pass leaves it open. */
export function byNewRuling(ruling: Judgement): Settlement | undefined {
  if (ruling.decision === 'allow') return { ...ruling, reason: 'No rule holds this call now.', settled_by: 'bridge' };
  return ruling.code === 'SOP_RULE' || ruling.code === 'HOOK_GATE' ? overruled(ruling) : undefined;
}

/** What comes of an approval, once the call has been judged again. It lifts a hold, and never a block. */
export function afterApproval(approval: HoldDecision, again: Judgement): Settlement {
  if (again.decision === 'deny') return overruled(again);
  const { policy_hash, gate_decision_id } = again;
  return { ...decided(approval), policy_hash, ...(gate_decision_id !== undefined && { gate_decision_id }) };
}
