import { concatAll, defer, Observable, share, skip, Subscription, timer } from 'rxjs';
import type { TrueForge } from '../../api/client.js';
import type { Frame, RawFrame } from '../../api/frames.js';
import { isRefusal, TrueForgeError } from '../../api/http.js';
import { isPause } from './stage.js';

/** An open stream proves nothing, so one that has been silent for this long is opened again. */
const SILENCE_MS = 60_000;
const RETRY_MS = 250;
const MOST_FAILURES = 6;

/** What a client is not shown until the gateway knows that it is for the user: a request, and the pause that follows. */
export function isHeldBack({ type, state }: Frame): boolean {
  if (type === 'tool.approval_required' || type === 'tool.response_required') return true;
  return (type === 'turn.done' || type === 'turn.update') && isPause(state);
}

/**
 * A turn's frames up to its end, each once. `first` is its stream as it was opened, with `search` as the cursor. If that
 * breaks off, the turn is subscribed to again. It fails if TrueForge will not go on.
 */
export function turnFrames(
  trueforge: TrueForge,
  sessionId: string,
  first: Observable<RawFrame>,
  { turnId, search = '' }: { turnId?: string; search?: string } = {},
): Observable<RawFrame> {
  return new Observable<RawFrame>((subscriber) => {
    let last: RawFrame | undefined;
    let seen = 0;
    let failures = 0;

    // A message's deltas share its id, so in mid-message only counting can tell where to go on.
    function reopened(id: string): Observable<RawFrame> {
      const open = (cursor: string): Observable<RawFrame> =>
        defer(() => trueforge.stream(sessionId, id, cursor)).pipe(concatAll());
      if (last?.number !== undefined) return open(`?after_sequence_number=${last.number}`);
      if (!last?.event.id || last.event.type?.startsWith('model.message')) return open(search).pipe(skip(seen));
      return open(`?after_event_id=${encodeURIComponent(last.event.id)}`);
    }

    function read(frames: Observable<RawFrame>): void {
      const openedAt = Date.now();
      const silence = setTimeout(() => (isPause(last?.event.state) ? silence.refresh() : brokenOff()), SILENCE_MS);
      const reading = new Subscription(() => clearTimeout(silence));
      const brokenOff = (error?: unknown): void => {
        reading.unsubscribe();
        failures = Date.now() - openedAt > MOST_FAILURES * RETRY_MS && !error ? 0 : failures + 1;
        const id = turnId;
        if (id === undefined || failures > MOST_FAILURES || isRefusal(error, 400, 401, 403, 404, 412)) {
          subscriber.error(error ?? new TrueForgeError("TrueForge's stream broke off."));
        } else subscriber.add(timer(failures * RETRY_MS).subscribe(() => read(reopened(id))));
      };
      const onFrame = (frame: RawFrame): void => {
        [last, failures] = [frame, 0];
        seen++;
        turnId ??= frame.event.turn_id;
        silence.refresh();
        subscriber.next(frame);
        if (frame.event.type === 'turn.done') subscriber.complete();
      };
      subscriber.add(reading);
      reading.add(
        frames.subscribe({ next: onFrame, error: brokenOff, complete: () => subscriber.closed || brokenOff() }),
      );
    }
    read(first);
  }).pipe(share());
}
