import { loadFold } from '../../journal/fold.js';
import { lossesFold } from '../../journal/loss.js';
import { SignatureChecker } from '../../journal/signing/checker.js';
import type { Store } from '../../journal/store/open.js';
import type { ChainFault } from '../../journal/store/verify.js';

export const causeOf = ({ message }: ChainFault): string => `The journal does not verify. ${message}`;

export async function isAccepted(store: Store, cause: string): Promise<boolean> {
  const { accepted } = (await loadFold(store, lossesFold)).state;
  return accepted.some(({ losses }) => losses.some((loss) => loss.cause === cause));
}

/** Reads the whole journal, and gives the damage in it that nobody has accepted. */
export async function newDamage(store: Store): Promise<string | undefined> {
  const check = async (): Promise<ChainFault | undefined> =>
    (await store.verify(undefined, new SignatureChecker().inspect)).problem;
  // Entries that are archived during one pass may look missing. Real damage is still there in the next.
  const fault = (await check()) && (await check());
  return fault && !(await isAccepted(store, causeOf(fault))) ? causeOf(fault) : undefined;
}
