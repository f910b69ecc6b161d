import { catchError, defer, EMPTY, type Observable, type ObservableInput, tap } from 'rxjs';
import { repeatInBackground } from '../operators/repeat-in-background.js';
import { type Backoff, backoffMs } from '../operators/retry-with-backoff.js';
import { messageOf } from '../src/util/errors.js';

export interface Schedule {
  readonly everyMs: number;
  readonly afterFailure: Backoff;
  /** How long the rate limit asks the next run to wait, at least. */
  readonly waitMs?: () => number;
  /** Hears of each new kind of failure, not of each attempt, so that an outage is not a flood of logs. */
  readonly onFailure: (error: unknown) => void;
}

/** Runs a job now and then again and again, without keeping the process alive between runs. It never errors. */
export function backgroundJob<T>(job: () => ObservableInput<T>, schedule: Schedule): Observable<T> {
  const { everyMs, afterFailure, waitMs, onFailure } = schedule;
  return defer(() => {
    let failures = 0;
    let lastFailure: string | undefined;
    return defer(job).pipe(
      tap({ complete: () => (failures = 0) }),
      catchError((error: unknown) => {
        if (failures === 0 || messageOf(error) !== lastFailure) onFailure(error);
        failures += 1;
        lastFailure = messageOf(error);
        return EMPTY;
      }),
      repeatInBackground(() => Math.max(waitMs?.() ?? 0, failures === 0 ? everyMs : backoffMs(afterFailure, failures))),
    );
  });
}
