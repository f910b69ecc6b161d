import type { LoggerProvider } from '@opentelemetry/sdk-logs';
import type { JournalEvent } from '../../../journal/events.js';
import type { Entry } from '../../../journal/journal.js';
import { stringifyJson } from '../../../util/json.js';
import { ALERT_LEVELS } from '../logged-journal.js';

type LogRecord = Parameters<ReturnType<LoggerProvider['getLogger']>['emit']>[0];

/** What the bridge notes for its own recovery. Any other kind of event is sent. */
const BOOKKEEPING = new Set<JournalEvent['event']>([
  ...(['intent', 'delivery', 'claim', 'release', 'client_turn', 'paused', 'thread'] as const),
  ...(['reservation', 'clock'] as const),
]);

const SEVERITY_NUMBERS = { info: 9, warn: 13, error: 17 };

function severityOf(event: JournalEvent): keyof typeof SEVERITY_NUMBERS {
  if (event.event === 'alert') return ALERT_LEVELS[event.type];
  if (event.event === 'loss_found' || event.event === 'filter_refused') return 'error';
  const isDenial = event.event === 'verdict' && event.decision === 'deny';
  return isDenial || event.event === 'halt' || event.event === 'loss_accepted' ? 'warn' : 'info';
}

/** The body is the event as JSON text, in which a long number keeps its digits. */
export function logRecordOf({ seq, hash, event }: Entry, withArguments: boolean): LogRecord | undefined {
  if (BOOKKEEPING.has(event.event)) return undefined;
  const severity = severityOf(event);
  return {
    eventName: `bridge.${event.event}`,
    timestamp: new Date(event.at),
    severityNumber: SEVERITY_NUMBERS[severity],
    severityText: severity.toUpperCase(),
    body: stringifyJson(withArguments ? event : { ...event, input: undefined }),
    attributes: { 'log.record.uid': hash, 'bridge.event': event.event, 'bridge.seq': seq },
  };
}
