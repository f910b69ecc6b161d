import {
  concatMap,
  defaultIfEmpty,
  defer,
  EMPTY,
  filter,
  map,
  type Observable,
  takeUntil,
  throwIfEmpty,
  timeout,
} from 'rxjs';
import type { AnswerBatch } from '../src/adapters/trueforge/session/delivery.js';
import { SILENCE_MS } from '../src/adapters/trueforge/session/pace.js';
import type { TrueForge } from '../src/adapters/trueforge/api/client.js';
import type { ToolCall } from '../src/adapters/trueforge/transcript/resolve.js';
import type { Pause } from '../src/adapters/trueforge/transcript/updates.js';

/** Emits once the answer is accepted, and completes once it is worth looking again. */
export function sendAnswer(
  sessionId: string,
  pause: Pause<ToolCall>,
  { items }: AnswerBatch,
  { trueforge, stopping }: { trueforge: TrueForge; stopping: Observable<unknown> },
): Observable<string | undefined> {
  if (pause.contract === 'same-turn') {
    return defer(() => trueforge.answerInTurn(sessionId, pause.turnId, items)).pipe(map(() => undefined));
  }
  // The reply streams the new turn, which saves subscribing to it and, on a hosted server, up to a second.
  return defer(() => trueforge.answerWithTurn(sessionId, pause.turnId, items)).pipe(
    concatMap((frames) =>
      frames.pipe(
        timeout({ each: SILENCE_MS, with: () => EMPTY }),
        // A proxy's sign-in page comes with a 200 too.
        throwIfEmpty(() => new Error('The reply showed no new turn.')),
        takeUntil(stopping),
        filter((_frame, index) => index === 0),
        map((created) => created.turn_id),
        defaultIfEmpty(undefined),
      ),
    ),
  );
}
