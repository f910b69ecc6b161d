import { caughtUpFindings } from '../../insights/findings/store/catch-up.js';
import type { Findings } from '../../insights/findings/store/findings.js';
import type { Store } from '../../journal/store/open.js';
import { Progress } from '../terminal/progress.js';
import { number } from '../terminal/text.js';

/** Findings as of the journal's head, with a progress bar if there is much to derive. */
export function findingsIn(store: Store, showProgress?: boolean): Promise<Findings> {
  const progress = new Progress(showProgress, (count) => `${number(count)} entries`);
  return caughtUpFindings(store, (done, all) => progress.update(done, done / all)).finally(() => progress.clear());
}
