import type { Entry } from '../journal.js';
import type { Losses } from '../loss.js';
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

/** What one walk through a chain has met. */
class Walk {
  readonly journalled = new Set<string>();
  readonly signers = new Set<string>();
  readonly accepted: LossAccepted[] = [];
  open: LossFound[] = [];
  checkpoints = 0;
  newest: Checkpoint | undefined;
  previous: Pick<Entry, 'seq' | 'hash'> | undefined;

  /** If the first entries were archived, the entries of their keys are not met. */
  constructor(readonly isWhole: boolean) {}
}

/** Checks the signatures in a chain, as the check of its hashes passes each entry on. */
export class SignatureChecker {
  #walk = new Walk(true);

  /** With `trusted`, no other key may sign. */
  constructor(private readonly trusted?: readonly string[]) {}

  get signatures(): Signatures {
    const { signers, checkpoints, newest } = this.#walk;
    return { public_keys: [...signers], checkpoints, newest };
  }

  get losses(): Losses {
    return this.#walk;
  }

  readonly inspect = (entry: Entry): ChainFault | undefined => {
    const { seq } = entry;
    // The check starts again if entries are archived or erased under it.
    if (seq <= (this.#walk.previous?.seq ?? Infinity)) this.#walk = new Walk(seq === 1);
    const what = this.#faultIn(entry, this.#walk);
    this.#walk.previous = entry;
    return what === undefined ? undefined : { kind: 'bad_signature', seq, message: `Entry ${seq} ${what}.` };
  };

  #faultIn({ seq, event }: Entry, walk: Walk): string | undefined {
    if (event.event === 'signing_key') return void walk.journalled.add(event.public_key);
    if (event.event === 'loss_found') walk.open.push(event);
    // What remains of it is vouched for by the record of its erasure.
    if ('erased' in event && event.event !== 'loss_accepted') return undefined;

    const key = 'public_key' in event ? event.public_key : undefined;
    if (key !== undefined) {
      if (walk.isWhole && !walk.journalled.has(key)) return 'is signed by a key that is not in the journal';
      if (this.trusted?.includes(key) === false) return `is signed by a key that was not given, ${key}`;
      walk.signers.add(key);
    }
    if (event.event === 'loss_accepted') {
      const needsSignature = !('erased' in event) && (key !== undefined || this.trusted !== undefined);
      if (needsSignature && !isAuthentic(event)) return 'accepts a loss without a valid signature';
      walk.accepted.push(event);
      walk.open = [];
    }
    if (event.event !== 'checkpoint') return undefined;
    if (!isAuthentic(event)) return 'is a checkpoint whose signature is not valid';
    if (event.entries !== seq - 1 || event.head !== (walk.previous?.hash ?? event.head)) {
      return 'is a checkpoint of other entries than those before it: the chain was rewritten';
    }
    walk.checkpoints++;
    walk.newest = event;
    return undefined;
  }
}
