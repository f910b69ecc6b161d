import { UserError } from '../../util/errors.js';
import { maskText } from '../input/mask.js';
import type { Actor, Halt, HoldDecision } from '../../journal/control-events.js';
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
import { signed } from './settlements.js';

export const MAX_REASON_LENGTH = 2000;

/** A command that changed nothing. */
export class Declined extends UserError {
  constructor(
    readonly type: 'not_found' | 'already_settled',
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

/** Records a person's word on a hold, unless anything else came first. */
export function decideHold(
  controls: Controls,
  { id, approved, ...who }: Signed & { id: string; approved: boolean },
  now: number,
): HoldDecision {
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

  const { session_id, input_hash } = verdict;
  return { event: 'hold_decision', ...stamp(who, now), session_id, hold_id: id, input_hash, approved };
}

export function scopeName({ session_id, agent }: HaltScope): string {
  if (session_id !== undefined) return `session ${session_id}`;
  return agent === undefined ? 'everything' : `agent ${agent}`;
}

/** Halts are lifted one by one, each with the scope that it was given, so that no unhalt lifts more than was meant. */
export function changeHalt(
  { halts }: Controls,
  { event, session_id, agent, ...who }: Signed & HaltScope & Pick<Halt, 'event'>,
  now: number,
): Halt {
  // An agent that is halted already keeps the spelling of that halt.
  const spellings = halts.map((halt) => halt.agent);
  if (!spellings.includes(agent)) agent = spellings.find((name) => sameAgent(name, agent)) ?? agent;
  const scope = { ...(session_id !== undefined && { session_id }), ...(agent !== undefined && { agent }) };
  if (event === 'unhalt' && !halts.some((halt) => sameScope(halt, scope))) {
    const others = halts.length > 0 ? `These are halted: ${halts.map(scopeName).join(', ')}.` : 'Nothing is halted.';
    throw new Declined('not_found', `There is no halt on ${scopeName(scope)}. ${others}`);
  }
  return { event, ...stamp(who, now), ...scope };
}
