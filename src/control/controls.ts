import type { Halt, HoldDecision } from '../journal/control-events.js';
import type { Verdict } from '../journal/events.js';
import type { Fold } from '../journal/fold.js';

export interface OpenHold {
  readonly seq: number;
  readonly verdict: Verdict;
  /** Present from a person's decision until the verdict that carries it out. */
  readonly decision?: HoldDecision;
}

/** What waits for people, and what they have stopped. */
export interface Controls {
  /** By `hold_id`, oldest first. */
  readonly holds: Record<string, OpenHold>;
  halts: Halt[];
}

export const controlsFold: Fold<Controls> = {
  name: 'controls/1',
  events: ['verdict', 'hold_decision', 'halt', 'unhalt'],
  initial: () => ({ holds: {}, halts: [] }),
  evolve(controls, { seq, event }) {
    if (event.event === 'verdict' && event.hold_id !== undefined) {
      if (event.decision === 'hold') controls.holds[event.hold_id] = { seq, verdict: event };
      else delete controls.holds[event.hold_id];
    } else if (event.event === 'hold_decision') {
      const hold = controls.holds[event.hold_id];
      if (hold) controls.holds[event.hold_id] = { decision: event, ...hold };
    } else if (event.event === 'halt' || event.event === 'unhalt') {
      const others = controls.halts.filter(
        (halt) => halt.session_id !== event.session_id || halt.agent !== event.agent,
      );
      controls.halts = event.event === 'halt' ? [...others, event] : others;
    }
  },
};

export const haltOn = (
  { halts }: Controls,
  call: { sessionId: string | null; agent: string | null },
): Halt | undefined =>
  halts.find(
    ({ session_id = call.sessionId, agent = call.agent }) => session_id === call.sessionId && agent === call.agent,
  );
