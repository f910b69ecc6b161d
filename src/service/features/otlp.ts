import { lastValueFrom, merge, takeUntil, timer } from 'rxjs';
import { backgroundJob } from '../../../streams/background-job.js';
import { signalConsumer } from '../../integrations/telemetry/otlp/consumer.js';
import { consume, cursorOf } from '../../journal/consumer.js';
import { messageOf } from '../../util/errors.js';
import { otlpSettings } from '../settings/otlp-settings.js';
import type { FeatureOf } from './feature.js';

/** What is not sent by then stays in the journal for the next start. */
const FLUSH_MS = 2000;

/** Sends the journal's events to an OpenTelemetry receiver, as spans and logs. */
export const otlp: FeatureOf = async ({ store, log }) => {
  const onProblem = (message: string): void => log.error({ event: 'problem', source: 'otlp' }, message);
  const settings = otlpSettings(onProblem);
  if (settings.length === 0) return {};
  // The SDK takes a fifth of a second to load.
  const { signalOf } = await import('../../integrations/telemetry/otlp/signals.js');
  const consumers = settings.map((each) => signalConsumer(signalOf(each), store, onProblem));
  // Before any call is judged, so that the very first is sent.
  for (const consumer of consumers) await cursorOf(store, consumer);

  const jobs = consumers.map((consumer) =>
    backgroundJob(() => consume(store, consumer), {
      everyMs: 1000,
      afterFailure: { baseMs: 1000, capMs: 60_000 },
      onFailure: (error) => onProblem(`Telemetry is waiting to be sent (${consumer.name}). ${messageOf(error)}`),
    }),
  );
  const lastRound = merge(...consumers.map((each) => consume(store, each))).pipe(takeUntil(timer(FLUSH_MS)));
  return {
    singletonJob: merge(...jobs),
    flush: () => lastValueFrom(lastRound, { defaultValue: undefined }).catch(() => undefined),
  };
};
