import { type MonoTypeOperatorFunction, type Observable, repeat } from 'rxjs';
import { backgroundTimer } from '../src/util/background-timer.js';

/** Resubscribes `delayMs()` after each completion. The wait does not keep the process alive. Errors pass through. */
export const repeatInBackground = <T>(
  delayMs: () => number,
  wait: (ms: number) => Observable<unknown> = backgroundTimer,
): MonoTypeOperatorFunction<T> => repeat({ delay: () => wait(delayMs()) });
