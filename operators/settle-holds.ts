import { concatMap, defaultIfEmpty, EMPTY, type MonoTypeOperatorFunction, type Observable, of } from 'rxjs';
import { batchOf } from '../src/adapters/trueforge/session/batch.js';
import { mayHaveArrived } from '../src/adapters/trueforge/session/delivery.js';
import type { RemoteSession } from '../src/adapters/trueforge/session/remote-session.js';
import type { Pause } from '../src/adapters/trueforge/transcript/updates.js';
import type { Batch, ToolCall } from '../src/core/call.js';
import type { Governor } from '../src/core/governor.js';
import type { Holds } from '../src/core/holds/due.js';
import type { JournalSession } from '../src/core/sessions/journal-session.js';
import { openHolds } from '../src/core/sessions/session-state.js';

/**
 * Has the governor end each hold that is due, and take back the allows that must no longer be sent, before it passes a
 * pause on. `decisions` are those that came before TrueForge was read, so that no approval rests on an older reading.
 * If another came in between, the pause is dropped: that decision has the session read again.
 */
export function settleHolds(
  governor: Governor,
  session: JournalSession,
  remote: Pick<RemoteSession, 'transcript' | 'timing'>,
  decisions: Holds['decisions'],
): MonoTypeOperatorFunction<Pause<ToolCall>> {
  const settled = (pause: Pause<ToolCall> | undefined): Observable<Pause<ToolCall>> => {
    const { state } = session;
    const areGone = remote.transcript.turn.status === 'over';
    const batch: Batch = pause
      ? batchOf(pause, (waiting) => mayHaveArrived(pause, waiting, state, remote.timing))
      : { calls: [], release: 'each' };
    return governor
      .review(batch, session, { open: openHolds(state), decisions, areGone })
      .pipe(concatMap(({ isCurrent }) => (pause && isCurrent ? of(pause) : EMPTY)));
  };
  // A hold can outlive its pause.
  return (pauses) => pauses.pipe(defaultIfEmpty(undefined), concatMap(settled));
}
