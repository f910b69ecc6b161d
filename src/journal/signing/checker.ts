import type { Entry } from '../journal.js';
import type { ChainFault } from '../store/verify.js';
import { isAuthentic } from './checkpoint.js';
import type { Checkpoint, LossAccepted, LossFound } from './events.js';

export interface Signatures {
  /** Every key that has signed something, oldest first. */
  readonly public_keys: readonly string[];
  readonly checkpoints: number;
  /** The newest one vouches for every entry up to its own. */
  readonly newest?: Checkpoint;
}

/** Checks the signatures in a chain, as the check of its hashes passes each entry on. */
export class SignatureChecker {
  readonly #journalled = new Set<string>();
  readonly #signers = new Set<string>();
  #checkpoints = 0;
  #newest: Checkpoint | undefined;
  #previous: Pick<Entry, 'seq' | 'hash'> | undefined;
  /** If the first entries were archived, so were the entries of their keys. */
  #isWhole = true;
  readonly accepted: LossAccepted[] = [];
  open: LossFound[] = [];

  /** With `trusted`, no other key may sign. */
  constructor(private readonly trusted?: readonly string[]) {}

  get signatures(): Signatures {
    return { public_keys: [...this.#signers], checkpoints: this.#checkpoints, newest: this.#newest };
  }

  readonly inspect = (entry: Entry): ChainFault | undefined => {
    if (!this.#previous) this.#isWhole = entry.seq === 1;
    const what = this.#faultIn(entry);
    this.#previous = entry;
    return what === undefined
      ? undefined
      : { kind: 'bad_signature', seq: entry.seq, message: `Entry ${entry.seq} ${what}.` };
  };

  #faultIn({ seq, event }: Entry): string | undefined {
    if (event.event === 'signing_key') return void this.#journalled.add(event.public_key);
    if (event.event === 'loss_found') this.open.push(event);
    // What remains of it is vouched for by the record of its erasure.
    if ('erased' in event && event.event !== 'loss_accepted') return undefined;

    const key = 'public_key' in event ? event.public_key : undefined;
    if (key !== undefined) {
      if (this.#isWhole && !this.#journalled.has(key)) return 'is signed by a key that is not in the journal';
      if (this.trusted?.includes(key) === false) return `is signed by a key that was not given, ${key}`;
      this.#signers.add(key);
    }
    if (event.event === 'loss_accepted') {
      const needsSignature = !('erased' in event) && (key !== undefined || this.trusted !== undefined);
      if (needsSignature && !isAuthentic(event)) return 'accepts a loss without a valid signature';
      this.accepted.push(event);
      this.open = [];
    }
    if (event.event !== 'checkpoint') return undefined;
    if (!isAuthentic(event)) return 'is a checkpoint whose signature is not valid';
    if (event.entries !== seq - 1 || event.head !== (this.#previous?.hash ?? event.head)) {
      return 'is a checkpoint of other entries than those before it: the chain was rewritten';
    }
    this.#checkpoints++;
    this.#newest = event;
    return undefined;
  }
}
