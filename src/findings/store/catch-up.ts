import type { Store } from '../../journal/store/open.js';
import { type Findings, openFindings } from './findings.js';

export const caughtUpFindings = (store: Store, _onProgress?: (done: number, all: number) => void): Promise<Findings> =>
  openFindings(store);
