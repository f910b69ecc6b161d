import { type MonoTypeOperatorFunction, retry, throwError, timer } from 'rxjs';

export interface Backoff {
  readonly baseMs: number;
  readonly capMs: number;
  /** A source of numbers in [0, 1), for tests. */
  readonly random?: () => number;
}

/** Doubles from `baseMs` up to `capMs`, less up to a quarter, so that those who failed together do not return together. */
export const backoffMs = ({ baseMs, capMs, random = Math.random }: Backoff, attempt: number): number =>
  Math.round(Math.min(capMs, baseMs * 2 ** (attempt - 1)) * (1 - random() / 4));

export interface RetryPolicy extends Backoff {
  /** An error that fails this test is passed on. By default every error is retried. */
  readonly when?: (error: unknown) => boolean;
}

/**
 * Resubscribes after each error, with backoff, or after the error's own `retryAfterMs` if that is longer.
 * Any value resets the backoff. Completion passes through.
 */
export function retryWithBackoff<T>(policy: RetryPolicy): MonoTypeOperatorFunction<T> {
  return retry({
    resetOnSuccess: true,
    delay: (error: { retryAfterMs?: number } | undefined, attempt) =>
      policy.when?.(error) === false
        ? throwError(() => error)
        : timer(Math.max(backoffMs(policy, attempt), error?.retryAfterMs ?? 0)),
  });
}
