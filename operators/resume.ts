import {
  catchError,
  concatMap,
  defer,
  EMPTY,
  map,
  type Observable,
  of,
  type OperatorFunction,
  tap,
  throwError,
} from 'rxjs';
import {
  type AnswerBatch,
  isStillOpen,
  letsRun,
  outcomeOf,
  planDelivery,
  waitingSince,
} from '../src/adapters/trueforge/session/delivery.js';
import type { RemoteSession } from '../src/adapters/trueforge/session/remote-session.js';
import type { Pause } from '../src/adapters/trueforge/transcript/updates.js';
import type { ToolCall } from '../src/core/call.js';
import { maskText } from '../src/core/input/mask.js';
import { iso } from '../src/core/records.js';
import type { JournalSession } from '../src/core/sessions/journal-session.js';
import type { Delivery, Intent } from '../src/journal/events.js';
import { messageOf } from '../src/util/errors.js';

/** A pause read longer ago than this is read again just before it is answered. */
const FRESH_MS = 100;

export type Resumption =
  /** `waitedMs` is absent if that is unknown, or if the calls waited for a person. */
  | { readonly outcome: 'accepted'; readonly waitedMs?: number }
  | { readonly outcome: 'refused' | 'overtaken' }
  | { readonly outcome: 'unknown'; readonly cause: string }
  | { readonly outcome: 'settling'; readonly until: number };

const isStopped = (pause: Pause<ToolCall>, session: JournalSession): boolean =>
  session.halt() !== undefined && letsRun(pause, session.state);

function deliver(
  pause: Pause<ToolCall>,
  batch: AnswerBatch,
  session: JournalSession,
  remote: RemoteSession,
): Observable<Resumption> {
  const about = (): Omit<Intent, 'event'> => ({
    at: iso(session.now()),
    session_id: session.caller.sessionId,
    turn_id: pause.turnId,
    targets: batch.targets,
  });
  const recordFailure = (outcome: Delivery['outcome'], cause: unknown): void =>
    session.append({ event: 'delivery', ...about(), outcome, detail: maskText(messageOf(cause)) });

  const confirmed = defer(() =>
    session.now() - remote.timing.readAt <= (remote.timing.freshMs ?? FRESH_MS)
      ? of(true)
      : remote.read().pipe(map((reading) => isStillOpen(pause, batch, reading))),
  ).pipe(tap({ error: (error: unknown) => recordFailure('deferred', error) }));

  const sent = defer(() => remote.send(pause, batch)).pipe(
    map((nextTurnId): Resumption => {
      session.append({ event: 'delivery', ...about(), outcome: 'accepted', next_turn_id: nextTurnId });
      const since = waitingSince(pause, batch, session.state);
      return { outcome: 'accepted', waitedMs: since && session.ageOf(since) };
    }),
    catchError((error: unknown): Observable<Resumption> => {
      const outcome = outcomeOf(error);
      if (outcome === undefined) return of({ outcome: 'unknown', cause: maskText(messageOf(error)) });
      recordFailure(outcome, error);
      return outcome === 'refused' ? of({ outcome }) : throwError(() => error);
    }),
  );

  session.append({ event: 'intent', ...about() });
  return session.committed().pipe(
    concatMap(() => confirmed),
    concatMap((open): Observable<Resumption> => {
      if (open && !isStopped(pause, session)) {
        remote.assertLeading();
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
export function resume(session: JournalSession, remote: RemoteSession): OperatorFunction<Pause<ToolCall>, Resumption> {
  return concatMap((pause) => {
    const plan = planDelivery(pause, session.state, remote.timing);
    if (plan.action === 'send') return isStopped(pause, session) ? EMPTY : deliver(pause, plan.batch, session, remote);
    return plan.action === 'wait' ? of<Resumption>({ outcome: 'settling', until: plan.until }) : EMPTY;
  });
}
