import { concatMap, type OperatorFunction } from 'rxjs';
import type { SessionUpdate, StoredCall } from '../src/adapters/trueforge/transcript/updates.js';
import type { Transcript } from '../src/adapters/trueforge/transcript/transcript.js';
import type { TurnEvent } from '../src/adapters/trueforge/api/wire.js';

/**
 * Turns each reading of a session's events into what happened to its calls, followed by the pause, if any, that is
 * open when the reading ends. A pause that was opened and answered within one reading is never emitted.
 */
export function approvalPauses(
  transcript: Transcript,
  options?: { early: boolean },
): OperatorFunction<readonly TurnEvent[], SessionUpdate<StoredCall>> {
  return concatMap((events) => {
    const steps = events.flatMap((event) => transcript.apply(event));
    steps.push({
      kind: 'caught-up',
      isDeleted: transcript.turn.id === '',
      alive: (messageId, callId) => transcript.alive(messageId, callId),
    });
    const pause = transcript.pause(options);
    return pause ? [...steps, pause] : steps;
  });
}
