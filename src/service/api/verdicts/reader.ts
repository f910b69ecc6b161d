import type { Writable } from 'node:stream';
import { firstValueFrom, fromEvent, merge } from 'rxjs';
import type { JournalEvent } from '../../../journal/events.js';
import type { JournalReader } from '../../../journal/journal.js';
import { filterKey, matches, type EventFilter } from './filter.js';
import { stringifyJson } from '../../../util/json.js';

/** A reader this far behind is dropped. It loses nothing, as it can resume from its last id. */
const MAX_UNREAD_BYTES = 8 * 2 ** 20;

export const frameOf = (seq: number, event: JournalEvent): string => `id: ${seq}\ndata: ${stringifyJson(event)}\n\n`;

/** One open connection to the verdict stream. */
export class StreamClient {
  readonly filterKey: string;
  /** Live frames that wait for the replay to end. */
  #backlog: { chunks: Buffer[]; bytes: number } | undefined = { chunks: [], bytes: 0 };

  constructor(
    readonly sink: Writable,
    readonly filter: EventFilter,
    readonly isRevoked: () => boolean,
  ) {
    this.filterKey = filterKey(filter);
  }

  /** Sends what matches in a range of the journal, no faster than it is read. */
  async replay(journal: JournalReader, afterSeq: number, lastSeq: number): Promise<void> {
    if (afterSeq >= lastSeq) return;
    const { session: sessionId, events, tool, decision } = this.filter;
    const range = { afterSeq, beforeSeq: lastSeq + 1 };
    for await (const { seq, event } of journal.read({ ...range, events, sessionId, tool, decision })) {
      if (this.sink.destroyed) return;
      if (!matches(this.filter, event)) continue;
      if (!this.sink.write(frameOf(seq, event))) await this.#drained();
    }
  }

  goLive(): void {
    for (const chunk of this.#backlog?.chunks ?? []) this.sink.write(chunk);
    this.#backlog = undefined;
  }

  /** Never waits. False if the reader is too far behind to be given more. */
  offer(chunk: Buffer): boolean {
    if ((this.#backlog?.bytes ?? this.sink.writableLength) > MAX_UNREAD_BYTES) return false;
    if (this.#backlog) {
      this.#backlog.chunks.push(chunk);
      this.#backlog.bytes += chunk.length;
    } else this.sink.write(chunk);
    return true;
  }

  #drained(): Promise<unknown> {
    return firstValueFrom(merge(fromEvent(this.sink, 'drain'), fromEvent(this.sink, 'close')));
  }
}
