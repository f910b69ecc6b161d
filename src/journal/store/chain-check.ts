import { hash } from 'node:crypto';
import { stringifyJson } from '../../util/json.js';
import type { JournalEvent } from '../events.js';
import { isErased, isRewrite, type RetentionEvent } from '../retention-events.js';
import type { Signature } from '../signing/events.js';
import { PublicKeys } from '../signing/public-keys.js';
import { entryHash, GENESIS, type Link, remainsHash, type Row, rowOf, SALT, type Tip } from './chain.js';

/** What the signature of an erasure or an archive covers. */
export const signedText = ({ public_key, signature, ...record }: RetentionEvent): string => stringifyJson(record);

/** A record that has itself been erased counts no more: the one that erased it lists its entries again. */
export function isAuthenticRecord(
  record: RetentionEvent,
  keys: PublicKeys,
  laterKeys: readonly string[] = [],
): boolean {
  if (isErased(record)) return false;
  if (record.signature === undefined) return keys.all.length === 0;
  return new PublicKeys([...keys.all, ...laterKeys]).verifies(record.event, signedText(record), record as Signature);
}

/** Checks entries in order, wherever they come from. An erased one is sound once a later record lists what remains. */
export class ChainCheck {
  /** How many erased entries it has met, and a hash over what remains of them all. */
  erased = 0;
  erasedHash = '';
  /** The keys of records that come after the end of an archive. */
  laterKeys: readonly string[] = [];
  /** By the last entry that had been archived, the hash that the newest record gives for what is carried over. */
  readonly carried = new Map<number, string>();
  /** The erased entries that no record has listed yet, oldest first. */
  readonly #unlisted = new Map<number, { remains: string; previousHash: string }>();

  constructor(
    public tip: Tip = GENESIS,
    readonly keys = new PublicKeys(),
  ) {}

  /** The entry's row, or undefined if it cannot be the next in the chain. */
  take(link: Link, event: JournalEvent): Row | undefined {
    const { seq, hash: previousHash, latest_at } = this.tip;
    if (link.seq !== seq + 1 || !SALT.test(link.salt)) return undefined;
    if (isErased(event)) {
      const remains = remainsHash(previousHash, link);
      this.#unlisted.set(link.seq, { remains, previousHash });
      this.erasedHash = hash('sha256', this.erasedHash + remains);
      this.erased++;
    } else if (entryHash(previousHash, link) !== link.hash) return undefined;
    this.keys.see(event);
    if (isRewrite(event)) this.takeRecord(event);
    return (this.tip = rowOf(link, event, latest_at));
  }

  takeRecord(record: RetentionEvent): void {
    if (!isAuthenticRecord(record, this.keys, this.laterKeys)) return;
    if (record.carried) this.carried.set(record.carried.seq, record.carried.hash);
    for (const { seq, hash: remains } of record.event === 'erasure' ? record.entries : []) {
      if (this.#unlisted.get(seq)?.remains === remains) this.#unlisted.delete(seq);
    }
  }

  /** The first entry that claims to be erased, and that no record lists as it is. */
  get unlisted(): { seq: number; previousHash: string } | undefined {
    const [first] = this.#unlisted;
    return first && { seq: first[0], previousHash: first[1].previousHash };
  }
}
