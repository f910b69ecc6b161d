import { catchError, defer, type Observable, of, Subject, tap, timeout, TimeoutError, retry, throwError } from 'rxjs';
import { deadline } from '../operators/deadline.js';
import { pace, QueueFullError } from '../operators/pace.js';
import { retryWithBackoff } from '../operators/retry-with-backoff.js';
import { messageOf } from '../src/util/errors.js';
import type { GateProblem } from '../src/core/gatekeeper.js';
import type { HookGateOutcome } from '../src/core/judge.js';
import type { ControlPlane, GateCall } from '../src/integrations/intutic/client.js';
import { ControlPlaneError, hasStatus } from '../src/integrations/intutic/failure.js';
import type { OnReach } from '../src/journal/activity-events.js';

export interface HookGateOptions {
  readonly controlPlane: ControlPlane;
  /** How long a failing gate is retried. Waiting for the rate limit does not count. */
  readonly gateDeadlineMs?: number;
  /** When false, a call that gets no verdict is allowed. */
  readonly failClosed?: boolean;
  readonly maxWaitMs?: number;
  readonly maxQueued?: number;
  readonly onProblem?: (problem: GateProblem) => void;
  readonly onReach?: OnReach;
}

/** Whoever fails open wants no long wait, but one dropped keep-alive socket should not be enough to skip the gate. */
const ATTEMPTS_BEFORE_FAILING_OPEN = 2;

/** Makes the function that puts calls to the hook gate, through one queue. Its result emits once and never errors. */
export function hookGate(options: HookGateOptions): (call: GateCall) => Observable<HookGateOutcome> {
  const { controlPlane, gateDeadlineMs = 10_000, failClosed = true, maxWaitMs = 600_000, maxQueued = 5000 } = options;
  const paced = pace({ waitMs: () => controlPlane.rateLimit.waitMs('gate', Date.now()), maxQueued });
  let reported: string | undefined;

  function causeOf(error: unknown, lastFailure: unknown): string {
    if (error instanceof QueueFullError) return `${maxQueued} calls are already waiting for Intutic's rate limit.`;
    if (error instanceof TimeoutError) return `The call waited ${maxWaitMs / 1000} s for Intutic's rate limit.`;
    return lastFailure ? messageOf(lastFailure) : `Intutic did not answer within ${gateDeadlineMs} ms.`;
  }

  function answered(): void {
    reported = undefined;
    options.onReach?.('hook gate');
  }

  function noVerdict(error: unknown, lastFailure: unknown): HookGateOutcome {
    const effect = failClosed ? 'is denied' : 'was not checked by it';
    const reason = `The hook gate gave no verdict, so the call ${effect}. ${causeOf(error, lastFailure)}`;
    if (reason !== reported) options.onProblem?.({ source: 'control plane', message: reason });
    reported = reason;
    options.onReach?.('hook gate', causeOf(error, lastFailure));
    const { code, decisionId } = lastFailure instanceof ControlPlaneError ? lastFailure.said : {};
    return { allowed: !failClosed, reached: false, code, reason, ...(failClosed && { decisionId }) };
  }

  return (call) =>
    defer(() => {
      const waiting = new Subject<boolean>();
      const failures: unknown[] = [];
      const worthRetrying = (error: unknown): boolean =>
        !(error instanceof QueueFullError) && (failClosed || failures.length < ATTEMPTS_BEFORE_FAILING_OPEN);

      return controlPlane.hookGate(call).pipe(
        paced(waiting),
        // A 429 is no failure. It has closed the queue for a while, and the call rejoins it.
        retry({ delay: (error: unknown) => (hasStatus(error, 429) ? of(0) : throwError(() => error)) }),
        tap({ next: answered, error: (error: unknown) => failures.push(error) }),
        retryWithBackoff({ baseMs: 100, capMs: 2000, when: worthRetrying }),
        deadline(gateDeadlineMs, waiting),
        timeout(Math.max(maxWaitMs, options.gateDeadlineMs ?? 0)),
        catchError((error: unknown) => of(noVerdict(error, failures.at(-1)))),
      );
    });
}
