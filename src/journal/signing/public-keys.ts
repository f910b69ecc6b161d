import type { JournalEvent } from '../events.js';
import { advance, type Fold, loadFold } from '../fold.js';
import type { Journal } from '../journal.js';
import type { Signature } from './events.js';
import { isSigned, type Signer } from './signer.js';

/** Every public key that has been journalled, oldest first. */
export const publicKeysFold: Fold<string[]> = {
  name: 'public-keys/1',
  events: ['signing_key'],
  initial: () => [],
  evolve(keys, { event }) {
    if (event.event === 'signing_key' && !keys.includes(event.public_key)) keys.push(event.public_key);
  },
};

/** Journals the signer's public key, unless it is there already. Call it before appending anything signed. */
export async function journalPublicKey(journal: Journal, { publicKey }: Signer): Promise<void> {
  const known = await loadFold(journal, publicKeysFold);
  if (known.state.includes(publicKey)) return;
  // A command and the service may both be about to sign for the first time.
  await journal.appendExclusively(async (reader) =>
    (await advance(reader, publicKeysFold, known)).state.includes(publicKey)
      ? []
      : [{ event: 'signing_key', at: new Date().toISOString(), public_key: publicKey }],
  );
}

/** The keys that may sign, as of one place in a walk through the journal. */
export class PublicKeys {
  readonly #keys: Set<string>;

  /** `earlier` are those of entries that have been archived. */
  constructor(earlier: Iterable<string> = []) {
    this.#keys = new Set(earlier);
  }

  get all(): string[] {
    return [...this.#keys];
  }

  see(event: JournalEvent): void {
    if (event.event === 'signing_key') this.#keys.add(event.public_key);
  }

  verifies(purpose: string, text: string, signature: Signature): boolean {
    return this.#keys.has(signature.public_key) && isSigned(purpose, text, signature);
  }
}
