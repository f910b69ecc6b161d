import { setImmediate as nextTick } from 'node:timers/promises';
import type { HoldApproval, HoldDecision } from '../../../journal/control-events.js';
import { callKey, type JournalEvent, type Verdict } from '../../../journal/events.js';
import type { Confirmation } from '../../../journal/gateway-events.js';
import type { Entry, Journal } from '../../../journal/journal.js';
import { newestEntry } from '../../../journal/newest-entry.js';
import { isErased } from '../../../journal/retention-events.js';
import type { Period } from '../report.js';
import { AUDITED, type AuditedEvent, auditKindOf, eventsOf } from './kinds.js';
import type { AuditPage, AuditRequest } from './pages.js';
import { type AuditFacts, type AuditRecord, callFacts, factsOf } from './record.js';
import { ruleChanges } from './rule-changes.js';

const ARCHIVED_CALL = { subject: 'a call that has been archived' };

/** An approval lifts a hold and never a block, so the call may have been denied all the same. */
async function outcomeOf(
  journal: Journal,
  seq: number,
  { session_id, hold_id }: HoldDecision | HoldApproval,
): Promise<string> {
  const filter = { afterSeq: seq, sessionId: session_id, events: ['verdict'], contains: hold_id } as const;
  let outcome = 'not settled yet';
  for await (const { event } of journal.read(filter)) {
    if (event.event !== 'verdict' || event.hold_id !== hold_id || !event.settled_by) continue;
    if (event.decision === 'deny') return event.code === 'HOLD_DENIED' ? 'denied' : `denied: ${event.reason}`;
    outcome = 'allowed';
    // Only an allow that TrueForge has not been sent yet can be taken back.
    if (event.source !== 'gateway' && event.source !== 'watcher') break;
  }
  return outcome;
}

async function holdFacts(
  journal: Journal,
  seq: number,
  word: HoldDecision | HoldApproval,
): Promise<Partial<AuditFacts>> {
  const { session_id: sessionId, hold_id } = word;
  const isHold = (event: JournalEvent): boolean => event.event === 'verdict' && event.hold_id === hold_id;
  const filter = { sessionId, decision: 'hold', contains: hold_id, beforeSeq: seq } as const;
  const hold = (await newestEntry(journal, filter, isHold))?.event as Verdict | undefined;
  const outcome = await outcomeOf(journal, seq, word);
  return { ...(hold ? callFacts(hold) : ARCHIVED_CALL), rule_id: hold?.rule_id, hold_id, outcome };
}

async function confirmedCall(journal: Journal, seq: number, word: Confirmation): Promise<Partial<AuditFacts>> {
  const isCall = (event: JournalEvent): boolean => event.event === 'verdict' && callKey(event) === callKey(word);
  const found = await newestEntry(journal, { sessionId: word.session_id, events: ['verdict'], beforeSeq: seq }, isCall);
  return found ? callFacts(found.event as Verdict) : ARCHIVED_CALL;
}

/** What only other entries can tell. */
async function contextOf(journal: Journal, seq: number, event: AuditedEvent): Promise<Partial<AuditFacts>> {
  if (event.event === 'hold_decision' || event.event === 'hold_approval') return holdFacts(journal, seq, event);
  if (event.event === 'confirmation') return confirmedCall(journal, seq, event);
  return event.event === 'rules_changed' ? { detail: await ruleChanges(journal, seq, event) } : {};
}

async function recordOf(journal: Journal, entry: Entry): Promise<AuditRecord> {
  const event = entry.event as AuditedEvent;
  const { action, ...facts } = factsOf(event);
  return {
    seq: entry.seq,
    at: event.at,
    kind: auditKindOf(event)!,
    action,
    by: 'by' in event ? [event.by] : [],
    ...('reason' in event && { reason: event.reason }),
    ...('session_id' in event && { session_id: event.session_id }),
    ...facts,
    ...(await contextOf(journal, entry.seq, event)),
    ...(isErased(event) && { erased: true }),
  };
}

/** Each of these events is in an index, so the work goes with the records and not with the journal. */
export async function auditPage(journal: Journal, period: Period, request: AuditRequest): Promise<AuditPage> {
  const { kind, before: beforeSeq, limit } = request;
  const { entries, next } = await journal.page(
    { events: kind ? eventsOf(kind) : AUDITED, ...period },
    { beforeSeq, limit, where: (event) => auditKindOf(event) !== undefined },
  );
  const data: AuditRecord[] = [];
  for (const entry of entries) {
    data.push(await recordOf(journal, entry));
    await nextTick();
  }
  return { data, next };
}
