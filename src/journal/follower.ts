import { type Observable, Subject } from 'rxjs';
import type { Entry, JournalReader } from './journal.js';

const BATCH_SIZE = 250;

/** Every entry from now on, whichever process appends it: in order, once, and with no gap. */
export class Follower {
  readonly #batches = new Subject<readonly Entry[]>();
  #reading: Promise<unknown> = Promise.resolve();
  #nextRead: Promise<void> | undefined;

  constructor(
    private readonly journal: JournalReader,
    /** The last entry that has been emitted. */
    public seq: number,
  ) {}

  /** Subscribers run just after a commit, ahead of the answer that waits for it, so they must be quick. */
  get batches(): Observable<readonly Entry[]> {
    return this.#batches;
  }

  /** Takes this process's own commits, which then need not be read back. */
  offer(entries: readonly Entry[]): void {
    if ((entries[0]?.seq ?? 0) <= this.seq + 1) this.#emit(entries);
    else this.catchUp().catch(() => undefined);
  }

  /** Resolves once everything that was committed before the call has been emitted. */
  catchUp(): Promise<void> {
    if (!this.#nextRead) {
      this.#nextRead = this.#reading.then(() => this.#read());
      this.#reading = this.#nextRead.catch(() => undefined);
    }
    return this.#nextRead;
  }

  async #read(): Promise<void> {
    this.#nextRead = undefined;
    let batch: Entry[] = [];
    for await (const entry of this.journal.read({ afterSeq: this.seq })) {
      if (batch.push(entry) < BATCH_SIZE) continue;
      this.#emit(batch);
      batch = [];
    }
    this.#emit(batch);
  }

  #emit(entries: readonly Entry[]): void {
    const news = entries.filter(({ seq }) => seq > this.seq);
    if (news.length === 0) return;
    this.seq += news.length;
    this.#batches.next(news);
  }
}
