import { type MonoTypeOperatorFunction, Observable, repeat } from 'rxjs';

/** RxJS's own timers cannot be unref'd. */
const backgroundTimer = (ms: number): Observable<void> =>
  new Observable((subscriber) => {
    const timeout = setTimeout(() => subscriber.next(), ms).unref();
    return () => clearTimeout(timeout);
  });

/** Resubscribes `delayMs()` after each completion. The wait does not keep the process alive. Errors pass through. */
export const repeatInBackground = <T>(
  delayMs: () => number,
  wait: (ms: number) => Observable<unknown> = backgroundTimer,
): MonoTypeOperatorFunction<T> => repeat({ delay: () => wait(delayMs()) });
