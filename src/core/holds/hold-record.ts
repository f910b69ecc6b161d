import type { HoldApproval, HoldDecision } from '../../journal/control-events.js';
import { isCounted, type JournalEvent, type Verdict } from '../../journal/events.js';
import type { Journal } from '../../journal/journal.js';
import { type ClosedHold, closedOf, type Controls, type OpenHold, openHold } from './controls.js';
import { type Decided, nextStep } from './outcome.js';

/** All that has happened to a hold. */
export interface HoldRecord extends Pick<Decided, 'outcome' | 'waits_for' | 'usable_until'> {
  readonly seq: number;
  readonly verdict: Verdict;
  readonly approvals: readonly HoldApproval[];
  readonly decision?: HoldDecision;
  /** With `waits_for: step`, the holds that are still to be decided. */
  readonly waits_for_holds?: readonly Pick<Verdict, 'hold_id' | 'server' | 'tool'>[];
}

type Held = Pick<OpenHold, 'seq' | 'verdict'>;

function stillOpen(controls: Controls, hold: OpenHold): HoldRecord {
  const { seq, verdict, approvals = [], decision } = hold;
  if (!decision) return { seq, verdict, approvals };
  const next = nextStep(controls, hold, decision);
  const others = Object.values(controls.holds)
    .filter((other) => !other.decision && other.verdict.source_event_id === verdict.source_event_id)
    .map(({ verdict: { hold_id, server, tool } }) => ({ hold_id, server, tool }));
  return { seq, verdict, approvals, decision, ...next, ...(next.waits_for === 'step' && { waits_for_holds: others }) };
}

export async function recordOf(journal: Journal, controls: Controls, { seq, verdict }: Held): Promise<HoldRecord> {
  const { hold_id, session_id: sessionId } = verdict;
  const open = openHold(controls, hold_id);
  if (open?.seq === seq) return stillOpen(controls, open);

  const approvals: HoldApproval[] = [];
  let decision: HoldDecision | undefined;
  let outcome: ClosedHold | undefined;
  const events = ['verdict', 'hold_approval', 'hold_decision'] as const;
  for await (const { event } of journal.read({ afterSeq: seq, sessionId, events, contains: hold_id })) {
    if (!('hold_id' in event) || event.hold_id !== hold_id) continue;
    if (event.event === 'hold_approval') approvals.push(event);
    else if (event.event === 'hold_decision') decision ??= event;
    else if (event.decision !== 'hold') outcome = closedOf(event);
    if (outcome) break;
  }
  return { seq, verdict, approvals, decision, outcome };
}

/** The holds that pass a test, newest first. A call that several adapters have seen is among them once. */
export async function pageOfHolds(
  journal: Journal,
  at: { beforeSeq?: number; limit: number; id?: string },
  isWanted: (verdict: Verdict) => boolean,
): Promise<{ holds: Held[]; next?: number }> {
  const where = (event: JournalEvent): boolean => event.event === 'verdict' && isCounted(event) && isWanted(event);
  const { entries, next } = await journal.page({ decision: 'hold', contains: at.id }, { ...at, where });
  return { holds: entries.map(({ seq, event }) => ({ seq, verdict: event as Verdict })), next };
}

export async function findHold(journal: Journal, controls: Controls, id: string): Promise<HoldRecord | undefined> {
  let held: Held | undefined = openHold(controls, id);
  for (let beforeSeq: number | undefined; !held;) {
    const { holds, next } = await pageOfHolds(journal, { beforeSeq, limit: 1, id }, ({ hold_id }) => hold_id === id);
    [held] = holds;
    if (!held && next === undefined) return undefined;
    beforeSeq = next;
  }
  return recordOf(journal, controls, held);
}
