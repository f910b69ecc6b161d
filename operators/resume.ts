import { catchError, concatMap, defer, EMPTY, map, type Observable, of, type OperatorFunction, throwError } from 'rxjs';
import { messageOf } from '../src/util/errors.js';
import { maskText } from '../src/core/input/mask.js';
import type { Delivery, Intent } from '../src/journal/events.js';
import {
  isStillOpen,
  letsRun,
  outcomeOf,
  type AnswerBatch,
  planDelivery,
  type Timing,
} from '../src/adapters/trueforge/session/delivery.js';
import { type Context, iso } from '../src/core/records.js';
import type { ToolCall } from '../src/adapters/trueforge/transcript/resolve.js';
import type { Reading } from '../src/adapters/trueforge/api/session-reader.js';
import type { Pause } from '../src/adapters/trueforge/transcript/updates.js';

/** A pause read longer ago than this is read again just before it is answered. */
const FRESH_MS = 100;

export interface Resuming {
  readonly context: () => Context;
  readonly timing: () => Timing;
  readonly record: (event: Intent | Delivery) => void;
  /** Emits once all that was recorded is on disk. */
  readonly committed: () => Observable<unknown>;
  readonly lookAgain: () => Observable<Reading>;
  readonly isHalted: () => boolean;
  /** Throws if this process may no longer answer. */
  readonly assertLeading: () => void;
  /** Emits once TrueForge has accepted the answer, with the id of the turn that it started, if any. */
  readonly send: (pause: Pause<ToolCall>, batch: AnswerBatch) => Observable<string | undefined>;
}

export type Resumption =
  | { readonly outcome: 'accepted' | 'refused' | 'overtaken' }
  | { readonly outcome: 'unknown'; readonly cause: string }
  | { readonly outcome: 'settling'; readonly until: number };

const isStopped = (pause: Pause<ToolCall>, { isHalted, context }: Resuming): boolean =>
  isHalted() && letsRun(pause, context().state);

function deliver(pause: Pause<ToolCall>, batch: AnswerBatch, resuming: Resuming): Observable<Resumption> {
  const { context, timing, record, committed, lookAgain, assertLeading, send } = resuming;
  const about = (): Omit<Intent, 'event'> => {
    const { now, sessionId } = context();
    return { at: iso(now), session_id: sessionId, turn_id: pause.turnId, targets: batch.targets };
  };
  const recordFailure = (outcome: Delivery['outcome'], cause: unknown): void =>
    record({ event: 'delivery', ...about(), outcome, detail: maskText(messageOf(cause)) });

  const confirmed = defer(() =>
    context().now - timing().readAt <= FRESH_MS
      ? of(true)
      : lookAgain().pipe(map((reading) => isStillOpen(pause, batch, reading))),
  ).pipe(
    catchError((error: unknown) => {
      recordFailure('deferred', error);
      return throwError(() => error);
    }),
  );

  const sent = defer(() => send(pause, batch)).pipe(
    map((nextTurnId): Resumption => {
      record({ event: 'delivery', ...about(), outcome: 'accepted', next_turn_id: nextTurnId });
      return { outcome: 'accepted' };
    }),
    catchError((error: unknown): Observable<Resumption> => {
      const outcome = outcomeOf(error);
      if (outcome === undefined) return of({ outcome: 'unknown', cause: maskText(messageOf(error)) });
      recordFailure(outcome, error);
      return outcome === 'refused' ? of({ outcome }) : throwError(() => error);
    }),
  );

  record({ event: 'intent', ...about() });
  return committed().pipe(
    concatMap(() => confirmed),
    concatMap((open): Observable<Resumption> => {
      if (open && !isStopped(pause, resuming)) {
        assertLeading();
        return sent;
      }
      recordFailure('deferred', `Not sent: the session ${open ? 'was halted' : 'moved on'} first.`);
      return of({ outcome: 'overtaken' });
    }),
  );
}

/**
 * Answers each pause that is ready, at most once: commit the intent, confirm that the pause is still open and that no halt
 * has come, send, and record the reply. It errors only when nothing was sent or applied, so that trying again later is safe.
 */
export function resume(resuming: Resuming): OperatorFunction<Pause<ToolCall>, Resumption> {
  return concatMap((pause) => {
    const plan = planDelivery(pause, resuming.context().state, resuming.timing());
    if (plan.action === 'send') return isStopped(pause, resuming) ? EMPTY : deliver(pause, plan.batch, resuming);
    return plan.action === 'wait' ? of<Resumption>({ outcome: 'settling', until: plan.until }) : EMPTY;
  });
}
