import { type Observable, ReplaySubject } from 'rxjs';
import type { Entry } from '../journal.js';
import { JournalLostError, RewoundError } from '../loss.js';

export type Head = Pick<Entry, 'seq' | 'hash'>;

/** Holds a store to the newest entry that this process has seen in it, so that nothing is appended to an older copy. */
export class Continuity {
  readonly #losses = new ReplaySubject<JournalLostError>(1);
  #lost: JournalLostError | undefined;
  #head: Head | undefined;

  /** Emits once at most, also to a late subscriber. */
  get lost(): Observable<JournalLostError> {
    return this.#losses;
  }

  get head(): Head | undefined {
    return this.#head;
  }

  see(entry: Head | undefined): void {
    if (entry && entry.seq > (this.#head?.seq ?? 0)) this.#head = { seq: entry.seq, hash: entry.hash };
  }

  follow(commits: Observable<readonly Entry[]>, failures: Observable<unknown>): void {
    commits.subscribe((entries) => this.see(entries.at(-1)));
    failures.subscribe((error) => error instanceof JournalLostError && this.lose(error));
  }

  lose(error: JournalLostError): void {
    if (!this.#lost) this.#losses.next((this.#lost = error));
  }

  refuseIfLost(): void {
    if (this.#lost) throw this.#lost;
  }

  /** Call it under the write lock. It reads nothing unless another process has written. */
  async check(tip: Head, hashAt: (seq: number) => Promise<string | undefined>): Promise<void> {
    this.refuseIfLost();
    const head = this.#head;
    if (!head) return;
    // An entry that is missing from before the tip has been archived.
    const found = tip.seq > head.seq ? ((await hashAt(head.seq)) ?? head.hash) : tip.hash;
    if (found !== head.hash) throw new RewoundError(head.seq);
  }
}
