import { bufferCount, concat, concatMap, defer, from, type ObservableInput, type OperatorFunction } from 'rxjs';
import type { SessionUpdate, StoredCall } from '../src/adapters/trueforge/transcript/updates.js';
import type { Transcript } from '../src/adapters/trueforge/transcript/transcript.js';
import type { TurnEvent } from '../src/adapters/trueforge/api/wire.js';
import { inSlices } from '../src/util/slices.js';

/** More events, or more updates, than a step or two makes. */
const MOST_AT_ONCE = 16;

type Update = SessionUpdate<StoredCall>;

export interface PauseOptions {
  readonly early?: boolean;
  /** Takes all but the newest updates of a long reading, such as the first of an old session, at its own pace. */
  readonly backlog?: OperatorFunction<Update, never>;
}

/**
 * Turns each reading of a session's events into what happened to its calls, followed by the pause, if any, that is
 * open when the reading ends. A pause that was opened and answered within one reading is never emitted.
 */
export function approvalPauses(
  transcript: Transcript,
  { early, backlog }: PauseOptions = {},
): OperatorFunction<readonly TurnEvent[], Update> {
  const updatesOf = (events: readonly TurnEvent[]): Update[] => events.flatMap((event) => transcript.apply(event));

  function ending(events: readonly TurnEvent[]): ObservableInput<Update> {
    const updates = updatesOf(events);
    updates.push({
      kind: 'caught-up',
      isDeleted: transcript.turn.id === '',
      alive: (messageId, callId) => transcript.alive(messageId, callId),
    });
    const pause = transcript.pause({ early });
    if (pause) updates.push(pause);
    if (!backlog || updates.length <= MOST_AT_ONCE) return updates;
    return concat(backlog(from(updates.slice(0, -MOST_AT_ONCE))), updates.slice(-MOST_AT_ONCE));
  }

  return concatMap((events) => {
    if (!backlog || events.length <= MOST_AT_ONCE) return ending(events);
    const older = from(events.slice(0, -MOST_AT_ONCE)).pipe(
      bufferCount(MOST_AT_ONCE),
      inSlices((some) => backlog(from(updatesOf(some)))),
    );
    return concat(
      older,
      defer(() => ending(events.slice(-MOST_AT_ONCE))),
    );
  });
}
