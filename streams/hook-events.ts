import { defer, finalize, lastValueFrom, type Observable, Subject, takeUntil } from 'rxjs';
import { deadline, DeadlineError } from '../operators/deadline.js';
import type { GateProblem } from '../src/core/gatekeeper.js';
import type { ControlPlane } from '../src/integrations/intutic/client.js';
import { hookEventsOf, MAX_BATCH_EVENTS } from '../src/integrations/intutic/hook-event.js';
import { Outbox } from '../src/integrations/intutic/outbox.js';
import { consume, type Consumer } from '../src/journal/consumer.js';
import type { Journal } from '../src/journal/journal.js';
import { messageOf } from '../src/util/errors.js';
import { backgroundJob } from './background-job.js';

/** It follows the daemon's drain, and the two must end within the 10 s after which Docker kills. */
const FLUSH_DEADLINE_MS = 3000;

export interface DeliveryOptions {
  readonly controlPlane: ControlPlane;
  readonly everyMs?: number;
  readonly onProblem: (problem: GateProblem) => void;
}

export interface HookEventOptions extends DeliveryOptions {
  readonly journal: Journal;
}

const notSent = (cause: string): GateProblem => ({
  source: 'control plane',
  message: `Hook events are waiting. ${cause}`,
});

/** Repeats a round of sending, such as `outbox.send()`, until unsubscribed, without keeping the process alive. */
export function keepSending(round: Observable<never>, options: DeliveryOptions): Observable<never> {
  const { controlPlane, everyMs = 2000, onProblem } = options;
  return backgroundJob(() => round, {
    everyMs,
    afterFailure: { baseMs: everyMs, capMs: 15 * everyMs },
    waitMs: () => controlPlane.rateLimit.waitMs('events', Date.now()),
    onFailure: (error) => onProblem(notSent(messageOf(error))),
  });
}

/** One last round, for shutdown. It never rejects, and gives up within seconds. */
export async function sendNow(round: Observable<never>, onProblem: DeliveryOptions['onProblem']): Promise<void> {
  try {
    await lastValueFrom(round.pipe(deadline(FLUSH_DEADLINE_MS)), { defaultValue: undefined });
  } catch (error) {
    onProblem(notSent(error instanceof DeadlineError ? 'There was no time to send them all.' : messageOf(error)));
  }
}

/** A round that sends what the journal has gained. An event that is repeated after a crash has the same id. */
function journalRound({ journal, controlPlane, onProblem }: HookEventOptions): Observable<never> {
  const outbox = new Outbox(controlPlane, onProblem);
  const stopped = new Subject<void>();
  /** The entry that the outbox's events go up to. */
  let readSeq = 0;

  /** Reads on until the outbox holds a batch. */
  async function fill(afterSeq: number, headSeq: number): Promise<void> {
    const entries = journal.read({ afterSeq, beforeSeq: headSeq + 1, events: ['verdict'] });
    for await (const { seq, hash, event } of entries) {
      if (event.event === 'verdict') outbox.add(hookEventsOf(event, hash));
      readSeq = seq;
      if (outbox.size >= MAX_BATCH_EVENTS) return;
    }
    readSeq = headSeq;
  }

  const consumer: Consumer<object> = {
    name: 'hook-events',
    start: () => ({ seq: 0, state: {} }),
    async *send({ seq }) {
      // Taken once, since a busy journal's end keeps moving.
      const headSeq = (await journal.head())?.seq ?? 0;
      while (seq < headSeq) {
        if (outbox.size === 0) await fill(seq, headSeq);
        yield undefined;
        await lastValueFrom(outbox.send().pipe(takeUntil(stopped)), { defaultValue: undefined });
        if (outbox.size > 0) return;
        seq = readSeq;
        yield { seq, state: {} };
      }
    },
  };
  return consume(journal, consumer).pipe(finalize(() => stopped.next()));
}

/** Reports the journal's blocks, holds, warnings and shadow matches to the control plane, until unsubscribed. */
export const reportHookEvents = (options: HookEventOptions): Observable<never> =>
  defer(() => keepSending(journalRound(options), options));

/** Sends what is left, at shutdown. Whatever cannot be sent stays in the journal for the next start. */
export const flushHookEvents = (options: HookEventOptions): Promise<void> =>
  sendNow(journalRound(options), options.onProblem);
