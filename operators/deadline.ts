import {
  asyncScheduler,
  defer,
  distinctUntilChanged,
  finalize,
  type MonoTypeOperatorFunction,
  NEVER,
  type Observable,
  startWith,
  switchMap,
  takeUntil,
  tap,
  timer,
} from 'rxjs';

export class DeadlineError extends Error {}

/**
 * Fails with a `DeadlineError` unless the source ends within `ms`. The clock stands still while the latest value
 * of `paused` is true.
 */
export function deadline<T>(ms: number, paused: Observable<boolean> = NEVER): MonoTypeOperatorFunction<T> {
  const expiry = defer(() => {
    let leftMs = ms;
    const countdown = defer(() => {
      const since = asyncScheduler.now();
      return timer(Math.max(0, leftMs)).pipe(finalize(() => (leftMs -= asyncScheduler.now() - since)));
    });
    return paused.pipe(
      startWith(false),
      distinctUntilChanged(),
      switchMap((isPaused) => (isPaused ? NEVER : countdown)),
      tap(() => {
        throw new DeadlineError();
      }),
    );
  });
  return takeUntil(expiry);
}
