import { caughtUpFindings } from '../../insights/findings/store/catch-up.js';
import type { Findings } from '../../insights/findings/store/findings.js';
import { openJournal, type Store } from '../../journal/store/open.js';
import { storeLocation } from '../../service/settings/environment.js';
import { Progress } from '../terminal/progress.js';
import { number } from '../terminal/text.js';

export async function withStore<Result>(work: (store: Store) => Promise<Result>, create = false): Promise<Result> {
  const store = await openJournal(storeLocation(), { create });
  return work(store).finally(() => store.close());
}

/** Findings as of the journal's head, with a progress bar if there is much to derive. */
export function findingsIn(store: Store, showProgress?: boolean): Promise<Findings> {
  const progress = new Progress(showProgress, (count) => `${number(count)} entries`);
  return caughtUpFindings(store, (done, all) => progress.update(done, done / all)).finally(() => progress.clear());
}
