import {
  catchError,
  concatMap,
  defer,
  EMPTY,
  filter,
  finalize,
  type Observable,
  repeat,
  take,
  takeUntil,
  tap,
  timer,
} from 'rxjs';
import type { Lease } from '../src/journal/store/backend.js';

export interface Campaign {
  /** Gives undefined while another process holds the lease. */
  readonly attempt: Observable<Lease | undefined>;
  readonly everyMs: number;
  /** No term starts after it has emitted. One that has started goes on until its job completes. */
  readonly stopping: Observable<unknown>;
  readonly onFailure: (error: unknown) => void;
}

/**
 * Runs a job only while this process holds a lease. When the lease is lost the job is unsubscribed, and it is made anew
 * for the next term. The job's own end or error passes through, and gives the lease back.
 */
export function whileLeased<T>(campaign: Campaign, job: (lease: Lease) => Observable<T>): Observable<T> {
  const { attempt, everyMs, stopping, onFailure } = campaign;
  const won = attempt.pipe(
    catchError((error: unknown) => {
      onFailure(error);
      return EMPTY;
    }),
    repeat({ delay: everyMs }),
    filter((lease) => lease !== undefined),
    take(1),
    takeUntil(stopping),
  );

  return defer(() => {
    let lost = false;
    const term = (lease: Lease): Observable<T> =>
      defer(() => job(lease)).pipe(
        takeUntil(lease.lost.pipe(tap(() => (lost = true)))),
        finalize(() => void lease.release()),
      );
    return defer(() => {
      lost = false;
      return won.pipe(concatMap(term));
    }).pipe(repeat({ delay: () => (lost ? timer(everyMs) : EMPTY) }));
  });
}
