import { concatMap, EMPTY, endWith, filter, ignoreElements, map, type Observable, type OperatorFunction } from 'rxjs';
import { batchOf } from '../src/adapters/trueforge/session/batch.js';
import { STALE_AFTER_MS } from '../src/adapters/trueforge/session/pace.js';
import { isAboutUnjudgedRun, recordProgress } from '../src/adapters/trueforge/session/progress.js';
import type { Pause, SessionUpdate } from '../src/adapters/trueforge/transcript/updates.js';
import { keyOf, type ToolCall } from '../src/core/call.js';
import type { Governor } from '../src/core/governor.js';
import type { JournalSession } from '../src/core/sessions/journal-session.js';

/** The calls that have waited so long that whoever started them no longer expects them to run. */
const staleIn = ({ waiting }: Pause<ToolCall>, session: JournalSession): Set<string> =>
  new Set(
    waiting.flatMap(({ call, since }) => (since > 0 && session.ageOf(since) > STALE_AFTER_MS ? keyOf(call) : [])),
  );

function judgePause(pause: Pause<ToolCall>, governor: Governor, session: JournalSession): Observable<Pause<ToolCall>> {
  const batch = batchOf(pause);
  const unjudged = batch.calls.filter((call) => !session.state.statuses[keyOf(call)]);
  // Only the watcher comes upon a pause that nobody has asked it about.
  const stale = session.caller.source === 'watcher' ? staleIn(pause, session) : undefined;
  const fresh = unjudged.filter((call) => !stale?.has(keyOf(call)));
  if (fresh.length < unjudged.length) {
    const message = 'This pause was over a day old when the bridge first saw it. It is left for a person.';
    session.alert(pause.turnId, { type: 'STALE_PAUSE', message });
  }
  // Where calls are answered one by one, a quick verdict need not wait for the hook gate's word on the others.
  const offersEach = batch.release === 'each' && governor.gate.byHookGate !== undefined;
  return governor.judge(batch, session, fresh).pipe(
    filter(() => offersEach),
    map(() => pause),
    endWith(pause),
  );
}

/**
 * Journals each update in turn, and lets only pauses through, each once its calls have their verdicts. A call is
 * judged once, however often its pause comes.
 */
export const judge = (
  governor: Governor,
  session: JournalSession,
): OperatorFunction<SessionUpdate<ToolCall>, Pause<ToolCall>> =>
  concatMap((update) => {
    if (update.kind === 'pause') return judgePause(update, governor, session);
    if (!('call' in update) || !isAboutUnjudgedRun(update, session)) {
      recordProgress(update, session, governor);
      return EMPTY;
    }
    return governor.analyse([update.call], session).pipe(
      map(([call]) => recordProgress({ ...update, call: call! }, session, governor)),
      ignoreElements(),
    );
  });
