import { asyncScheduler, type MonoTypeOperatorFunction, NEVER, Observable, Subscription } from 'rxjs';

export class DeadlineError extends Error {}

/**
 * Fails with a `DeadlineError` unless the source ends within `ms`. The clock stands still while the latest value
 * of `paused` is true.
 */
export function deadline<T>(ms: number, paused: Observable<boolean> = NEVER): MonoTypeOperatorFunction<T> {
  return (source) =>
    new Observable((subscriber) => {
      let leftMs = ms;
      let since = 0;
      let countdown = Subscription.EMPTY;
      const setPaused = (isPaused: boolean): void => {
        if (isPaused === countdown.closed) return;
        if (isPaused) {
          leftMs -= asyncScheduler.now() - since;
          countdown.unsubscribe();
        } else {
          since = asyncScheduler.now();
          countdown = asyncScheduler.schedule(() => subscriber.error(new DeadlineError()), Math.max(0, leftMs));
          subscriber.add(countdown);
        }
      };
      setPaused(false);
      subscriber.add(paused.subscribe(setPaused));
      source.subscribe(subscriber);
    });
}
