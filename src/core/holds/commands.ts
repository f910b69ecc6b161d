import { UserError } from '../../util/errors.js';
import { maskText } from '../input/mask.js';
import { type Actor, type Halt, type HoldApproval, type HoldDecision } from '../../journal/control-events.js';
import { stillNeeded, whyNotCounted } from './approvers.js';
import {
  closedHold,
  type Controls,
  expiryOf,
  haltOnHold,
  type HaltScope,
  openHold,
  REMEMBERED_HOLDS,
  sameAgent,
  sameScope,
} from './controls.js';
import { isAnothers, scopeName, whyNotLifted } from './halts.js';
import { signed } from './settlements.js';

/** A command that changed nothing. */
export class Declined extends UserError {
  constructor(
    readonly type: 'not_found' | 'already_settled' | 'forbidden',
    message: string,
  ) {
    super(message);
  }
}

interface Signed {
  readonly by: Actor;
  readonly reason?: string;
}

const stamp = ({ by, reason }: Signed, now: number): Signed & { at: string } => ({
  at: new Date(now).toISOString(),
  by,
  ...(reason?.trim() && { reason: maskText(reason.trim()) }),
});

/** Records a person's word on a hold, unless anything else came first. Any approver may deny. */
export function decideHold(
  controls: Controls,
  { id, approved, ...who }: Signed & { id: string; approved: boolean },
  now: number,
): HoldDecision | HoldApproval {
  const tooLate = (at: string | undefined, what: string | undefined): Declined =>
    new Declined('already_settled', `Too late: ${id} was decided at ${at}. ${what}`);

  const open = openHold(controls, id);
  if (!open) {
    const closed = closedHold(controls, id);
    if (closed) throw tooLate(closed.at, closed.reason);
    const where = `It is neither open nor among the last ${REMEMBERED_HOLDS} that were settled`;
    throw new Declined('not_found', `There is no hold ${id}. ${where}. See "trueforge-bridge holds list".`);
  }
  const { verdict, decision } = open;
  if (decision) throw tooLate(decision.at, signed(decision.approved ? 'Approved' : 'Denied', decision));
  if (now >= expiryOf(verdict)) throw tooLate(verdict.expires_at, 'The hold timed out.');
  const halt = haltOnHold(controls, verdict);
  if (halt) throw tooLate(halt.at, signed('Halted', halt));

  const { session_id, input_hash, quorums } = verdict;
  const word = { ...stamp(who, now), session_id, hold_id: id, input_hash };
  if (!approved || !quorums) return { event: 'hold_decision', ...word, approved };

  const soFar = open.approvals?.map(({ by }) => by) ?? [];
  const objection = whyNotCounted(quorums, soFar, who.by, verdict);
  if (objection) throw new Declined('forbidden', objection);
  const approved_by = [...soFar, who.by];
  const still_needed = stillNeeded(quorums, approved_by, verdict);
  return still_needed.length > 0
    ? { event: 'hold_approval', ...word, approved, still_needed }
    : { event: 'hold_decision', ...word, approved, approved_by };
}

/**
 * Halts are lifted one by one, each with the scope that it was given, so that no unhalt lifts more than was meant. Only
 * an admin lifts another's halt.
 */
export function changeHalt(
  { halts }: Controls,
  { event, session_id, agent, isAdmin, ...who }: Signed & HaltScope & Pick<Halt, 'event'> & { isAdmin: boolean },
  now: number,
): Halt {
  // An agent that is halted already keeps the spelling of that halt.
  const spellings = halts.map((halt) => halt.agent);
  if (!spellings.includes(agent)) agent = spellings.find((name) => sameAgent(name, agent)) ?? agent;
  const scope = { ...(session_id !== undefined && { session_id }), ...(agent !== undefined && { agent }) };
  const standing = halts.find((halt) => sameScope(halt, scope));
  const shared = standing && isAnothers(standing, who.by);
  if (event === 'halt') return { event, ...stamp(who, now), ...scope, ...(shared && { shared }) };

  if (!standing) {
    const others = halts.length > 0 ? `These are halted: ${halts.map(scopeName).join(', ')}.` : 'Nothing is halted.';
    throw new Declined('not_found', `There is no halt on ${scopeName(scope)}. ${others}`);
  }
  const objection = whyNotLifted(standing, who.by, isAdmin);
  if (objection) throw new Declined('forbidden', objection);
  return { event, ...stamp(who, now), ...scope };
}
