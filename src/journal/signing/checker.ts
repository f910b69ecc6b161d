import type { Entry } from '../journal.js';
import type { Losses } from '../loss.js';
import { isRewrite, type RetentionEvent } from '../retention-events.js';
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
  /** The first unsigned `erasure` or `archive` record that no checkpoint has covered yet. */
  unsignedRewrite: number | undefined;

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

  /**
   * Call it after the last entry, with the records that came beside the chain. A record vouches for changes to entries
   * that were signed earlier, so it needs a trusted key as much as they do.
   */
  finish(laterRecords: readonly RetentionEvent[]): ChainFault | undefined {
    const { signers, unsignedRewrite: seq } = this.#walk;
    for (const { public_key: key, signature } of laterRecords) {
      const signer = signature === undefined ? undefined : key;
      if (signer !== undefined) signers.add(signer);
      if (!this.trusted || (signer !== undefined && this.trusted.includes(signer))) continue;
      const how = signer === undefined ? 'is not signed' : `is signed by a key that was not given, ${signer}`;
      return { kind: 'bad_signature', message: `An erasure record that came with its entries ${how}.` };
    }
    if (!this.trusted || seq === undefined) return undefined;
    return { kind: 'bad_signature', seq, message: `Entry ${seq} erases or archives entries, and is not signed.` };
  }

  #faultIn({ seq, event }: Entry, walk: Walk): string | undefined {
    if (event.event === 'signing_key') return void walk.journalled.add(event.public_key);
    if (event.event === 'loss_found') walk.open.push(event);
    // What remains of it is vouched for by the record of its erasure.
    if ('erased' in event && event.event !== 'loss_accepted') return undefined;

    if (isRewrite(event) && event.signature === undefined) walk.unsignedRewrite ??= seq;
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
    walk.unsignedRewrite = undefined;
    return undefined;
  }
}
