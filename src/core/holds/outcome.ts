import { setTimeout as sleep } from 'node:timers/promises';
import type { HoldApproval, HoldDecision } from '../../journal/control-events.js';
import { type ClosedHold, closedHold, type Controls, type OpenHold, openHold } from './controls.js';
import { usableUntil } from './repeatable.js';

const WAIT_MS = 1500;
const POLL_MS = 20;

/** Version 0.1.0's proxy made holds that end with their request. If it is alive, it has carried out a decision by then, even if it had to wait for the hook gate. */
export const TAKE_UP_MS = 12_000;

export interface Decided {
  readonly decision: HoldDecision | HoldApproval;
  /** How the hold ended. Absent if it has not yet, as when no daemon runs or another call of its step still waits. */
  readonly outcome?: ClosedHold;
  /** With no `outcome`: what the call still waits for. `repeat` is for the agent to make it again. */
  readonly waits_for?: 'approvers' | 'step' | 'daemon' | 'gateway' | 'repeat' | 'nothing';
  /** For a repeatable hold that is approved: when the approval lapses, unless the call has come again. */
  readonly usable_until?: string;
}

/** When the last hold of a step was decided on, or Infinity if one is still undecided. */
export function decidedAt({ holds }: Controls, { verdict, decision }: OpenHold): number {
  if (!decision) return Infinity;
  const step = Object.values(holds).filter((other) => other.verdict.source_event_id === verdict.source_event_id);
  return Math.max(...step.map((hold) => (hold.decision ? Date.parse(hold.decision.at) : Infinity)));
}

/** What a hold that has been decided on still waits for. */
export function nextStep(
  controls: Controls,
  hold: OpenHold,
  decision: HoldDecision,
): Pick<Decided, 'waits_for' | 'usable_until'> {
  const { repeatable, source } = hold.verdict;
  const waitsForStep = decision.approved && decidedAt(controls, hold) === Infinity;
  if (repeatable) {
    if (!decision.approved) return { waits_for: 'nothing' };
    const usable_until = new Date(usableUntil(hold.verdict, decision)).toISOString();
    return { waits_for: waitsForStep ? 'step' : 'repeat', usable_until };
  }
  if (waitsForStep) return { waits_for: 'step' };
  return { waits_for: source === 'gateway' ? 'gateway' : source === 'proxy' ? 'nothing' : 'daemon' };
}

/** Waits a moment to learn what comes of a decision, since an approved call may yet be denied. */
export async function withOutcome(
  decision: Decided['decision'],
  latest: () => Controls | Promise<Controls>,
): Promise<Decided> {
  if (decision.event === 'hold_approval') return { decision, waits_for: 'approvers' };
  for (const start = Date.now(); ; await sleep(POLL_MS)) {
    const controls = await latest();
    const hold = openHold(controls, decision.hold_id);
    if (!hold) return { decision, outcome: closedHold(controls, decision.hold_id) };
    const waitedMs = Date.now() - start;
    if (waitedMs < WAIT_MS) continue;
    const next = nextStep(controls, hold, decision);
    const mayBeTakenUp = next.waits_for === 'nothing' && decision.approved && waitedMs <= TAKE_UP_MS + 2 * WAIT_MS;
    if (!mayBeTakenUp) return { decision, ...next };
  }
}
