import type { Logger } from 'pino';
import { messageOf } from '../errors.js';
import type { AlertType, Delivery, JournalEvent } from '../journal/events.js';
import type { Journal } from '../journal/journal.js';
import type { Readiness } from './readiness.js';

const ALERT_LEVELS: Record<AlertType, 'warn' | 'error'> = {
  STALE_PAUSE: 'warn',
  TURN_ENDED_WITH_OPEN_CALLS: 'warn',
  APPROVAL_POLICY_SET: 'error',
  UNKNOWN_PAUSE_SHAPE: 'error',
  DUPLICATE_ANSWER: 'error',
  VERDICT_OVERRIDDEN: 'error',
};

/** One session that the bridge may not answer is no outage. This many refusals with no acceptance between them is. */
const REFUSALS_UNTIL_NOT_READY = 5;

function logEvent(log: Logger, event: JournalEvent): void {
  if (event.event === 'verdict' || event.event === 'observed') log.info(event);
  else if (event.event === 'alert') log[ALERT_LEVELS[event.type]](event);
  else if (event.event === 'delivery' && event.outcome === 'refused') log.error(event, 'TrueForge refused an answer.');
}

/** The journal as the daemon uses it: an event is logged once it is on disk, and what goes wrong fails `/readyz`. */
export function loggedJournal(journal: Journal, log: Logger, readiness: Readiness): Journal {
  let refusals = 0;
  const countRefusals = ({ outcome, detail }: Delivery): void => {
    if (outcome === 'deferred') return;
    refusals = outcome === 'refused' ? refusals + 1 : 0;
    readiness.report(
      'answers',
      refusals < REFUSALS_UNTIL_NOT_READY ? undefined : `Every answer is being refused. ${detail}`,
    );
  };

  return {
    read: (filter) => journal.read(filter),
    page: (filter, at) => journal.page(filter, at),
    appendExclusively: (decide) => journal.appendExclusively(decide),
    head: () => journal.head(),
    loadSnapshot: (name) => journal.loadSnapshot(name),
    saveSnapshot: (name, snapshot) => journal.saveSnapshot(name, snapshot),
    async append(events) {
      try {
        await journal.append(events);
      } catch (error) {
        readiness.report('journal', `The journal cannot be written, so nothing is approved: ${messageOf(error)}`);
        throw error;
      }
      readiness.report('journal');
      for (const event of events) {
        logEvent(log, event);
        if (event.event === 'delivery') countRefusals(event);
      }
    },
  };
}
