import type { Logger } from 'pino';
import { Counter, Histogram, Registry } from 'prom-client';
import type { AlertType, Delivery, JournalEvent } from '../../journal/events.js';
import { ConflictError, type Journal } from '../../journal/journal.js';
import { messageOf } from '../../util/errors.js';
import { about, SECONDS_BUCKETS } from './metric.js';
import type { Readiness } from './readiness.js';

export const ALERT_LEVELS: Record<AlertType, 'warn' | 'error'> = {
  STALE_PAUSE: 'warn',
  TURN_ENDED_WITH_OPEN_CALLS: 'warn',
  APPROVAL_POLICY_SET: 'error',
  UNKNOWN_PAUSE_SHAPE: 'error',
  DUPLICATE_ANSWER: 'error',
  VERDICT_OVERRIDDEN: 'error',
};

/** One session that the bridge may not answer is no outage. This many refusals with no acceptance between them is. */
const REFUSALS_UNTIL_NOT_READY = 5;

/** Calls, and what people do about them. */
const NOTABLE = new Set<JournalEvent['event']>([
  'verdict',
  'observed',
  'hold_decision',
  'hold_approval',
  'confirmation',
  'halt',
  'unhalt',
  'incident_resolved',
]);

function logEvent(log: Logger, event: JournalEvent): void {
  if (NOTABLE.has(event.event)) log.info(event);
  else if (event.event === 'filter_refused') log.error(event, event.message);
  else if (event.event === 'alert') log[ALERT_LEVELS[event.type]](event);
  else if (event.event === 'delivery' && event.outcome === 'refused') log.error(event, 'TrueForge refused an answer.');
}

/** A process may wrap the journal many times, and all of them share these. */
function metricsIn(registry: Registry): { commitTime: Histogram; failures: Counter } {
  const time = about(registry, 'journal_commit_seconds', 'Time from an append until it is on disk.');
  const failed = about(registry, 'journal_failures_total', 'Appends that failed.');
  return {
    commitTime: (registry.getSingleMetric(time.name) ??
      new Histogram({ ...time, buckets: SECONDS_BUCKETS })) as Histogram,
    failures: (registry.getSingleMetric(failed.name) ?? new Counter(failed)) as Counter,
  };
}

/** The journal as the daemon uses it: an event is logged once it is on disk, and what goes wrong fails `/readyz`. */
export function loggedJournal(journal: Journal, log: Logger, readiness: Readiness, metrics = new Registry()): Journal {
  const { commitTime, failures } = metricsIn(metrics);
  let refusals = 0;
  const countRefusals = ({ outcome, detail }: Delivery): void => {
    if (outcome === 'deferred') return;
    refusals = outcome === 'refused' ? refusals + 1 : 0;
    readiness.report(
      'answers',
      refusals < REFUSALS_UNTIL_NOT_READY ? undefined : `Every answer is being refused. ${detail}`,
    );
  };

  /** `commit` resolves with the events that it has put on disk. */
  async function watched(commit: () => Promise<readonly JournalEvent[]>): Promise<void> {
    const start = performance.now();
    let events: readonly JournalEvent[];
    try {
      events = await commit();
    } catch (error) {
      if (error instanceof ConflictError) throw error;
      failures.inc();
      readiness.report('journal', `The journal cannot be written, so nothing is approved: ${messageOf(error)}`);
      readiness.onReach('journal', messageOf(error));
      throw error;
    }
    // Writing nothing proves nothing.
    if (events.length === 0) return;
    commitTime.observe((performance.now() - start) / 1000);
    readiness.report('journal');
    readiness.onReach('journal');
    for (const event of events) {
      logEvent(log, event);
      if (event.event === 'delivery') countRefusals(event);
    }
  }

  return {
    read: (filter) => journal.read(filter),
    page: (filter, at) => journal.page(filter, at),
    head: () => journal.head(),
    loadSnapshot: (name) => journal.loadSnapshot(name),
    saveSnapshot: (name, snapshot) => journal.saveSnapshot(name, snapshot),
    append: (events, precondition) => watched(() => journal.append(events, precondition).then(() => events)),
    async appendExclusively(decide, precondition) {
      let decided: Promise<readonly JournalEvent[]> = Promise.resolve([]);
      // A refusal by `decide` is the caller's to handle, and no fault of the journal.
      const orNothing = (): Promise<readonly JournalEvent[]> => decided.catch(() => []);
      await watched(async () => {
        await journal.appendExclusively((reader) => {
          decided = (async () => decide(reader))();
          return orNothing();
        }, precondition);
        return orNothing();
      });
      await decided;
    },
  };
}
