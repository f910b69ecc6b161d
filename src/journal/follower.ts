import { Mutex } from 'async-mutex';
import { type Observable, Subject } from 'rxjs';
import { UserError } from '../util/errors.js';
import type { BatchReader, Entry } from './journal.js';
import { RewoundError } from './loss.js';

/** Entries left the store before this process had read them, so its views may lack a halt. */
export class LeftBehindError extends UserError {
  constructor(seq: number) {
    super(`Entry ${seq} was archived or deleted before this process had read it. Start it again.`);
  }
}

/** Every entry from now on, whichever process appends it: in order, once, and with no gap. */
export class Follower {
  readonly #batches = new Subject<readonly Entry[]>();
  readonly #reading = new Mutex();
  /** A read that has not begun, which all who ask meanwhile share. */
  #nextRead: Promise<void> | undefined;
  /** A store that was away may come back as an older copy of itself. */
  #wasAway = false;

  constructor(
    private readonly journal: BatchReader,
    /** The last entry that has been emitted. */
    public seq: number,
    private hash?: string,
  ) {}

  /** Subscribers run just after a commit, ahead of the answer that waits for it, so they must be quick. */
  get batches(): Observable<readonly Entry[]> {
    return this.#batches;
  }

  /** Takes this process's own commits, which then need not be read back. */
  offer(entries: readonly Entry[]): void {
    if (!this.#wasAway && (entries[0]?.seq ?? 0) <= this.seq + 1) this.#emit(entries);
    else this.catchUp().catch(() => undefined);
  }

  /** Resolves once everything that was committed before the call has been emitted. */
  catchUp(): Promise<void> {
    return (this.#nextRead ??= this.#reading.runExclusive(async () => {
      this.#nextRead = undefined;
      try {
        await this.#read();
      } catch (error) {
        this.#wasAway = true;
        throw error;
      }
    }));
  }

  async #read(): Promise<void> {
    const seqBefore = this.seq;
    const headSeq = await this.journal.headSeq();
    if (this.#wasAway || headSeq < seqBefore) await this.#refuseRewind();
    if (headSeq <= this.seq) return;

    const { seq, hash } = this;
    let readSeq = seq;
    // The last one is read again, as the journal may have been cut and have grown back since.
    for await (const batch of this.journal.readBatches({ afterSeq: hash === undefined ? seq : seq - 1 })) {
      for (const entry of batch) {
        if (entry.seq === seq && entry.hash !== hash) throw new RewoundError(seq);
        if (entry.seq > readSeq + 1) throw new LeftBehindError(readSeq + 1);
        readSeq = entry.seq;
      }
      this.#emit(batch);
    }
  }

  async #refuseRewind(): Promise<void> {
    const { seq, hash } = this;
    let found: string | undefined;
    for await (const entry of this.journal.read({ afterSeq: seq - 1, beforeSeq: seq + 1 })) found = entry.hash;
    const isArchived = found === undefined && ((await this.journal.head())?.seq ?? 0) > seq;
    if (hash !== undefined && found !== hash && !isArchived) throw new RewoundError(seq);
    this.#wasAway = false;
  }

  #emit(entries: readonly Entry[]): void {
    const news = entries.filter(({ seq }) => seq > this.seq);
    const last = news.at(-1);
    if (!last) return;
    this.seq = last.seq;
    this.hash = last.hash;
    this.#batches.next(news);
  }
}
