import { defer, map, type Observable, of, Subject, take } from 'rxjs';
import type { ToolCall } from '../../../../core/call.js';
import type { RawFrame } from '../../api/frames.js';
import type { Reading } from '../../api/session-reader.js';
import type { Timing } from '../../session/delivery.js';
import { RemoteSession } from '../../session/remote-session.js';
import type { Pause } from '../../transcript/updates.js';
import type { StreamedEvents } from './streamed-events.js';
import { turnFrames } from './turn-frames.js';

/** Only a claim's holder answers, and clients come through the gateway, so a pause cannot close as easily as beside the watcher. */
const FRESH_MS = 5000;

/** A session whose turn the gateway is streaming. It is read from that stream for as long as the stream can be trusted. */
export class StreamedSession extends RemoteSession {
  /** Absent once the stored events have been read: going back would mix two orders of events. */
  streamed: StreamedEvents | undefined;
  /** The turns that its answers start. */
  readonly started = new Subject<{ after: string; frames: Observable<RawFrame> }>();

  override get timing(): Timing {
    return { freshMs: FRESH_MS, ...super.timing };
  }

  override forget(): void {
    this.streamed = undefined;
    super.forget();
  }

  override read(): Observable<Reading> {
    return defer(() => {
      const { streamed } = this;
      // A stream has nothing to say of a pause that waits, which may have been deleted or answered some other way.
      if (streamed?.isWhole && (streamed.hasNews || this.transcript.turn.status === 'running')) {
        return of({ events: streamed.take(), afresh: false, readAt: Date.now(), window: { keys: new Set<string>() } });
      }
      if (streamed) this.forget();
      return super.read();
    });
  }

  protected override turnStartedBy(
    { turnId: after }: Pause<ToolCall>,
    reply: Observable<RawFrame>,
  ): Observable<string | undefined> {
    const frames = turnFrames(this.options.trueforge, this.id, reply);
    this.started.next({ after, frames });
    return frames.pipe(
      take(1),
      map(({ event }) => event.turn_id),
    );
  }
}
