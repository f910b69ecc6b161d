import type { Store } from '../../../journal/store/open.js';
import { ApiError } from '../api-error.js';

/** A reader that went on from there would miss entries, and not know it. Position 0 asks only for all that there is. */
export async function refuseArchived(store: Pick<Store, 'archivedSeq'>, afterSeq = 0): Promise<void> {
  const archivedSeq = afterSeq > 0 ? await store.archivedSeq() : 0;
  if (afterSeq >= archivedSeq) return;
  const cause = `Entries ${afterSeq + 1} to ${archivedSeq} have been archived.`;
  throw new ApiError(410, 'archived', `${cause} Read them in the archive, and connect again after ${archivedSeq}.`);
}
