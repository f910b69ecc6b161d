import { EMPTY, exhaustMap, ignoreElements, interval, merge, Observable, retry, switchMap, tap, timer } from 'rxjs';
import type { Readiness } from '../src/integrations/telemetry/readiness.js';
import { type Follower, LeftBehindError } from '../src/journal/follower.js';
import { JournalLostError } from '../src/journal/loss.js';
import type { Store } from '../src/journal/store/open.js';
import type { Views } from '../src/journal/views.js';
import { messageOf } from '../src/util/errors.js';

const POLL_MS = 20;
const RETRY_MS = 200;
const SILENCE_MS = 3000;
const SAVE_DUE_MS = 500;
const SAVE_CHANGED_MS = 60_000;

export interface Watched {
  readonly store: Store;
  readonly follower: Follower;
  readonly views: Views;
  readonly readiness: Readiness;
}

/** Follows other processes' entries, and fails `/readyz` while it cannot. It ends if the journal is lost. */
const polls = ({ store, follower, readiness }: Watched): Observable<never> =>
  new Observable((subscriber) => {
    let seqAtPoll = 0;
    const silence = setTimeout(() => {
      // A long catch-up is no silence.
      if (follower.seq === seqAtPoll) readiness.report('store', `${store.name} is not answering.`);
      seqAtPoll = follower.seq;
      silence.refresh();
    }, SILENCE_MS);
    const answered = (waitMs: number, problem?: string): void => {
      if (subscriber.closed) return;
      readiness.report('store', problem);
      seqAtPoll = follower.seq;
      silence.refresh();
      next = setTimeout(poll, waitMs);
    };
    const lost = (error: JournalLostError): void => {
      store.continuity.lose(error);
      subscriber.complete();
    };
    const poll = (): void =>
      void follower.catchUp().then(
        () => answered(POLL_MS),
        (error: unknown) => {
          if (error instanceof JournalLostError) lost(error);
          else if (error instanceof LeftBehindError) subscriber.error(error);
          else answered(RETRY_MS, messageOf(error));
        },
      );
    let next = setTimeout(poll, POLL_MS);
    return () => [next, silence].forEach(clearTimeout);
  });

/** A replica that is not ready gets no traffic, so no later append would show that the store can be written again. */
const writeProbes = ({ store, readiness }: Watched): Observable<unknown> =>
  store.failures.pipe(
    switchMap(() =>
      timer(SILENCE_MS / 3).pipe(
        switchMap(() => store.saveSnapshot('probe', { seq: 0, state: {} })),
        retry(),
      ),
    ),
    tap(() => {
      readiness.report('journal');
      readiness.onReach('journal');
    }),
  );

/** Keeps a process up to date with its store, and its views saved. */
export const watchStore = (watched: Watched): Observable<never> =>
  merge(
    polls(watched),
    watched.store.replicated ? writeProbes(watched) : EMPTY,
    interval(SAVE_DUE_MS).pipe(exhaustMap(() => watched.views.saveDue())),
    interval(SAVE_CHANGED_MS).pipe(exhaustMap(() => watched.views.saveChanged())),
  ).pipe(ignoreElements());
