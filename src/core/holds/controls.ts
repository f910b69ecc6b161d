import type { Halt, HoldApproval, HoldDecision } from '../../journal/control-events.js';
import type { Verdict } from '../../journal/events.js';
import type { Fold } from '../../journal/fold.js';
import { haltFor } from '../../journal/loss.js';
import { cutText } from '../input/mask.js';
import { type Denial, withDenial } from './denials.js';
import { callerKey } from './repeatable.js';

/** How many settled holds are remembered, so that whoever comes late can be told who was first. */
export const REMEMBERED_HOLDS = 500;
const REMEMBERED_REASON = 300;

export interface OpenHold {
  readonly seq: number;
  readonly verdict: Verdict;
  /** Those so far, of a hold that needs more. */
  readonly approvals?: readonly HoldApproval[];
  /** Present from a person's decision until the verdict that carries it out. */
  readonly decision?: HoldDecision;
  /** A halt ends a repeatable hold even if it is lifted before any process has recorded that. */
  readonly halt?: Halt;
}

export type ClosedHold = Pick<
  Verdict,
  'hold_id' | 'at' | 'decision' | 'code' | 'reason' | 'settled_by' | 'approver' | 'needs_confirmation'
>;

/** What waits for people, and what they have stopped. */
export interface Controls {
  /** By `hold_id`, oldest first. */
  readonly holds: Record<string, OpenHold>;
  /** The ids of the open holds that are repeatable, by `callerKey`. */
  readonly repeatable: Record<string, readonly string[]>;
  /** Of calls whose first request had ended, which a caller with no session would otherwise never hear of. */
  denials: readonly Denial[];
  closed: readonly ClosedHold[];
  halts: readonly Halt[];
  /** Stops everything while the journal has a loss that nobody has accepted. No `unhalt` lifts it. */
  loss?: Halt;
}

export type HaltScope = Pick<Halt, 'session_id' | 'agent'>;

export const sameAgent = (one?: string | null, other?: string | null): boolean =>
  one?.toLowerCase() === other?.toLowerCase();

/** To the letter, so that an old unhalt of `Support` does not come to lift a halt on `support`. */
export const sameScope = (one: HaltScope, other: HaltScope): boolean =>
  one.session_id === other.session_id && one.agent === other.agent;

export const closedOf = ({
  hold_id,
  at,
  decision,
  code,
  reason = code,
  settled_by,
  approver,
  needs_confirmation,
}: Verdict): ClosedHold => ({
  hold_id,
  at,
  decision,
  code,
  reason: cutText(reason, REMEMBERED_REASON),
  settled_by,
  approver,
  ...(needs_confirmation && { needs_confirmation }),
});

function noteRepeatable(controls: Controls, verdict: Verdict, id: string): void {
  const caller = callerKey(verdict);
  const others = controls.repeatable[caller]?.filter((other) => other !== id) ?? [];
  if (verdict.decision === 'hold') others.push(id);
  if (others.length > 0) controls.repeatable[caller] = others;
  else delete controls.repeatable[caller];
  if (verdict.repeat_of ?? verdict.unattended) controls.denials = withDenial(controls.denials, verdict, caller);
}

function noteHalt({ holds }: Controls, halt: Halt): void {
  for (const [id, hold] of Object.entries(holds)) {
    const { repeatable, session_id: sessionId, agent } = hold.verdict;
    if (repeatable && haltOn({ halts: [halt] }, { sessionId, agent })) holds[id] = { halt, ...hold };
  }
}

export const controlsFold: Fold<Controls> = {
  name: 'controls/4',
  events: ['verdict', 'hold_decision', 'hold_approval', 'halt', 'unhalt', 'loss_found', 'loss_accepted'],
  initial: () => ({ holds: {}, repeatable: {}, denials: [], closed: [], halts: [] }),
  evolve(controls, { seq, event }) {
    if (event.event === 'verdict' && event.hold_id !== undefined) {
      if (event.repeatable) noteRepeatable(controls, event, event.hold_id);
      if (event.decision === 'hold') controls.holds[event.hold_id] = { seq, verdict: event };
      else {
        delete controls.holds[event.hold_id];
        controls.closed = [...controls.closed.slice(1 - REMEMBERED_HOLDS), closedOf(event)];
      }
    } else if (event.event === 'hold_decision') {
      const hold = openHold(controls, event.hold_id);
      if (hold) controls.holds[event.hold_id] = { decision: event, ...hold };
    } else if (event.event === 'hold_approval') {
      const hold = openHold(controls, event.hold_id);
      if (hold) controls.holds[event.hold_id] = { ...hold, approvals: [...(hold.approvals ?? []), event] };
    } else if (event.event === 'halt' || event.event === 'unhalt') {
      const others = controls.halts.filter((halt) => !sameScope(halt, event));
      controls.halts = event.event === 'halt' ? [...others, event] : others;
      if (event.event === 'halt') noteHalt(controls, event);
    } else if (event.event === 'loss_found') {
      // What was lost may be the use of an approval.
      noteHalt(controls, (controls.loss ??= haltFor(event)));
    } else if (event.event === 'loss_accepted') delete controls.loss;
  },
};

/** The id may be any text that a user typed. */
export const openHold = ({ holds }: Controls, id = ''): OpenHold | undefined =>
  Object.hasOwn(holds, id) ? holds[id] : undefined;

export type ListedHold = Verdict & Pick<OpenHold, 'approvals'>;

export const listedHold = ({ verdict, approvals }: OpenHold): ListedHold => ({
  ...verdict,
  ...(approvals && { approvals }),
});

export const closedHold = ({ closed }: Controls, id: string | undefined): ClosedHold | undefined =>
  closed.findLast(({ hold_id }) => hold_id === id);

export const expiryOf = ({ expires_at }: Verdict): number => (expires_at ? Date.parse(expires_at) : Infinity);

/** Whether a person can still decide on it. */
export const isUndecided = ({ verdict, decision, halt }: OpenHold, now: number): boolean =>
  !decision && !halt && now < expiryOf(verdict);

/** Oldest first. */
export const undecidedHolds = ({ holds }: Controls, now: number): OpenHold[] =>
  Object.values(holds).filter((hold) => isUndecided(hold, now));

export const haltOn = (
  { halts, loss }: Pick<Controls, 'halts' | 'loss'>,
  call: { sessionId: string | null; agent: string | null },
): Halt | undefined =>
  loss ??
  halts.find(
    ({ session_id = call.sessionId, agent = call.agent }) =>
      session_id === call.sessionId && sameAgent(agent, call.agent),
  );

export const haltOnHold = (controls: Controls, { hold_id, session_id: sessionId, agent }: Verdict): Halt | undefined =>
  openHold(controls, hold_id)?.halt ?? haltOn(controls, { sessionId, agent });
