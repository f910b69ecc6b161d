import { setTimeout as sleep } from 'node:timers/promises';
import type { HoldDecision } from '../../journal/control-events.js';
import { type ClosedHold, closedHold, type Controls } from './controls.js';

const WAIT_MS = 1500;
const POLL_MS = 20;

export interface Decided {
  readonly decision: HoldDecision;
  /** How the hold ended. Absent if it has not yet, as when no daemon runs or another call of its step still waits. */
  readonly outcome?: ClosedHold;
}

/** Waits a moment to learn what comes of a decision, since an approved call may yet be denied. */
export async function withOutcome(
  decision: HoldDecision,
  controls: () => Controls | Promise<Controls>,
): Promise<Decided> {
  for (const deadline = Date.now() + WAIT_MS; Date.now() < deadline; await sleep(POLL_MS)) {
    const outcome = closedHold(await controls(), decision.hold_id);
    if (outcome) return { decision, outcome };
  }
  return { decision };
}
