import { concat, defer, ignoreElements, lastValueFrom, type Observable, repeat, switchMap, takeWhile } from 'rxjs';
import { deadline, DeadlineError } from '../operators/deadline.js';
import { messageOf } from '../src/util/errors.js';
import type { GateProblem } from '../src/core/gatekeeper.js';
import type { ControlPlane } from '../src/integrations/intutic/client.js';
import { hookEventsOf, MAX_BATCH_EVENTS } from '../src/integrations/intutic/hook-event.js';
import { Outbox } from '../src/integrations/intutic/outbox.js';
import { CURSOR, type Journal } from '../src/journal/journal.js';
import { backgroundJob } from './background-job.js';

const SNAPSHOT = `${CURSOR}hook-events`;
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
  return backgroundJob(round, {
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

/**
 * A round that sends what the journal has gained. The saved position moves only past entries whose events have
 * arrived, so a crash repeats some events and loses none, and their ids make the repeat harmless.
 */
function journalRound({ journal, controlPlane, onProblem }: HookEventOptions): Observable<never> {
  const outbox = new Outbox(controlPlane, onProblem);
  let savedSeq: number | undefined;
  let readSeq = 0;

  /** Reads on until the outbox holds a batch, and says whether the journal has more. */
  async function fill(): Promise<boolean> {
    if (savedSeq === undefined) readSeq = savedSeq = (await journal.loadSnapshot(SNAPSHOT))?.seq ?? 0;
    if (outbox.size > 0) return true;
    // Taken first, so that the position can pass the entries after the last verdict without missing a new one.
    const headSeq = (await journal.head())?.seq ?? 0;
    if (headSeq <= readSeq) return false;
    for await (const { seq, hash, event } of journal.read({ afterSeq: readSeq, events: ['verdict'] })) {
      if (event.event === 'verdict') outbox.add(hookEventsOf(event, hash));
      readSeq = seq;
      if (outbox.size >= MAX_BATCH_EVENTS) return true;
      // On a busy journal the end keeps moving.
      if (seq >= headSeq) break;
    }
    readSeq = Math.max(readSeq, headSeq);
    return false;
  }

  /** Saves the position if all that was read has arrived, and says whether it has. */
  async function save(): Promise<boolean> {
    if (outbox.size > 0) return false;
    if (readSeq !== savedSeq) await journal.saveSnapshot(SNAPSHOT, { seq: readSeq, state: {} });
    savedSeq = readSeq;
    return true;
  }

  return defer(fill).pipe(
    switchMap((more) =>
      concat(
        outbox.send(),
        defer(async () => (await save()) && more),
      ),
    ),
    repeat(),
    takeWhile(Boolean),
    ignoreElements(),
  );
}

/** Reports the journal's blocks, holds, warnings and shadow matches to the control plane, until unsubscribed. */
export const reportHookEvents = (options: HookEventOptions): Observable<never> =>
  defer(() => keepSending(journalRound(options), options));

/** Sends what is left, at shutdown. Whatever cannot be sent stays in the journal for the next start. */
export const flushHookEvents = (options: HookEventOptions): Promise<void> =>
  sendNow(journalRound(options), options.onProblem);
