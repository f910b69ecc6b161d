import type { JournalEvent } from '../../../journal/events.js';
import type { Follower } from '../../../journal/follower.js';
import type { Entry, JournalReader } from '../../../journal/journal.js';
import { matches } from './filter.js';
import { frameOf, type StreamClient } from './reader.js';

/** A write costs much the same whatever its size, so the more readers there are, the more events share one. */
const GAP_MS_PER_READER = 0.3;
const LONGEST_GAP_MS = 25;
/** A reader that is within this many entries of the head starts to be kept the live ones. */
const NEAR_HEAD = 1000;

/** Hands each event to every reader that wants it: in order, once, and off the path of its answer. */
export class Broadcast {
  readonly #readers = new Set<StreamClient>();
  /** Those that are offered new events. The others are still far back in the journal. */
  readonly #joined = new Set<StreamClient>();
  #unsent: { seq: number; event: JournalEvent; frame?: string }[] = [];
  #timer: NodeJS.Timeout | undefined;
  #sentAt = 0;

  constructor(
    private readonly journal: JournalReader,
    private readonly follower: Follower,
    private readonly onSlowReader: () => void,
  ) {
    follower.batches.subscribe((entries) => this.#take(entries));
  }

  get size(): number {
    return this.#readers.size;
  }

  /** Sends `reader` all that follows `afterSeq`, which must not be ahead of the follower. Resolves once it is live. */
  async add(reader: StreamClient, afterSeq: number): Promise<void> {
    if (reader.sink.destroyed) return;
    this.#readers.add(reader);
    reader.sink.once('close', () => this.#remove(reader));
    while (this.follower.seq - afterSeq > NEAR_HEAD && !reader.sink.destroyed) {
      await reader.replay(this.journal, afterSeq, (afterSeq = this.follower.seq));
    }
    if (reader.sink.destroyed) return;
    // In this one tick the journal is cut in two: the past is replayed, and all the rest is offered.
    this.#flush();
    this.#joined.add(reader);
    await reader.replay(this.journal, afterSeq, this.follower.seq);
    reader.goLive();
  }

  /** Keeps proxies from closing a quiet stream. Its id spares a filtered reader a long search when it resumes. */
  heartbeat(): void {
    this.#flush();
    const beat = Buffer.from(`: heartbeat\nid: ${this.follower.seq}\n\n`);
    for (const reader of this.#readers) {
      // A key's expiry is no event.
      if (reader.isRevoked()) this.#remove(reader);
      else if (this.#joined.has(reader)) this.#offer(reader, beat);
      else if (!reader.sink.writableNeedDrain) reader.sink.write(': heartbeat\n\n');
    }
  }

  #take(entries: readonly Entry[]): void {
    if (this.#readers.size === 0) return;
    for (const { seq, event } of entries) {
      this.#unsent.push({ seq, event });
      if (event.event !== 'key_revoked') continue;
      for (const reader of this.#readers) if (reader.isRevoked()) this.#remove(reader);
    }
    if (this.#unsent.length === 0 || this.#timer) return;
    const gapMs = Math.min(LONGEST_GAP_MS, GAP_MS_PER_READER * this.#readers.size);
    this.#timer = setTimeout(() => this.#flush(), Math.max(1, Math.round(this.#sentAt + gapMs - performance.now())));
  }

  /** An event is serialised once, and readers with the same filter share one buffer. */
  #flush(): void {
    clearTimeout(this.#timer);
    this.#timer = undefined;
    const unsent = this.#unsent;
    if (unsent.length === 0) return;
    this.#unsent = [];
    this.#sentAt = performance.now();

    const chunks = new Map<string, Buffer>();
    for (const reader of this.#joined) {
      let chunk = chunks.get(reader.filterKey);
      if (!chunk) {
        const wanted = unsent.filter(({ event }) => matches(reader.filter, event));
        chunk = Buffer.from(wanted.map((one) => (one.frame ??= frameOf(one.seq, one.event))).join(''));
        chunks.set(reader.filterKey, chunk);
      }
      if (chunk.length > 0) this.#offer(reader, chunk);
    }
  }

  #offer(reader: StreamClient, chunk: Buffer): void {
    if (reader.offer(chunk)) return;
    this.#remove(reader);
    this.onSlowReader();
  }

  #remove(reader: StreamClient): void {
    this.#readers.delete(reader);
    this.#joined.delete(reader);
    reader.sink.destroy();
  }
}
