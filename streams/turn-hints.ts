import { asapScheduler, auditTime, concat, filter, map, type Observable, of, repeat, switchMap, timer } from 'rxjs';
import { backoffMs } from '../operators/retry-with-backoff.js';
import type { TrueForge } from '../src/adapters/trueforge/api/client.js';
import type { Frame } from '../src/adapters/trueforge/api/frames.js';

const RECONNECT = { baseMs: 1000, capMs: 30_000 };
/** A model takes longer than this over its next message, and results that come together need one look. */
const AFTER_RESULT_MS = 100;

export interface TurnHint {
  /** Until the stream is back, the turn has to be polled. */
  readonly streamIsDown: boolean;
}

export interface Interest {
  /** Requests can be answered while the turn runs. */
  readonly inRequests: boolean;
  /** A person's answer would settle a hold. */
  readonly inAnswers: boolean;
}

const isResult = ({ type }: Frame): boolean => type === 'tool.response';

export function isWorthAPass({ type = '', state }: Frame, { inRequests, inAnswers }: Interest): boolean {
  if (type === 'turn.done') return true;
  if (type === 'turn.update') return state?.status !== 'running';
  return type.startsWith('user.') ? inAnswers : inRequests && type.endsWith('_required');
}

/**
 * Emits when a turn's stream shows something worth a look, and when the stream ends or is refused. It reconnects with
 * backoff and no cursor: a replay from the turn's start only repeats hints.
 */
export function turnHints(
  trueforge: TrueForge,
  sessionId: string,
  turnId: string,
  interest: () => Interest,
): Observable<TurnHint> {
  const whileOpen = trueforge.subscribe(sessionId, turnId).pipe(
    filter((frame) => isResult(frame) || isWorthAPass(frame, interest())),
    // A result is judged and scanned while the model thinks, so that the next pause need not wait for that.
    switchMap((frame) => (isResult(frame) ? timer(AFTER_RESULT_MS) : of(0))),
    map(() => ({ streamIsDown: false })),
  );
  return concat(whileOpen, of({ streamIsDown: true })).pipe(
    repeat({ delay: (attempt) => timer(backoffMs(RECONNECT, attempt)) }),
    // Frames that arrive together need one look.
    auditTime(0, asapScheduler),
  );
}
