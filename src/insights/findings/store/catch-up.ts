import type { Store } from '../../../journal/store/open.js';
import { type Findings, openFindings } from './findings.js';
import { readCursor } from './tables.js';
import { Overtaken, FindingsWriter } from './writer.js';

/** For a command: first derives whatever no service has derived yet. One may be running meanwhile. */
export async function caughtUpFindings(
  store: Store,
  onProgress?: (done: number, all: number) => void,
): Promise<Findings> {
  const findings = await openFindings(store);
  const head = (await store.head())?.seq ?? 0;
  if ((await readCursor(findings.db)).seq === head) return findings;
  for (;;) {
    try {
      const writer = await FindingsWriter.load(store, findings.db);
      await writer.advance(head, [], (seq) => onProgress?.(seq, head));
      await writer.save();
      return findings;
    } catch (error) {
      if (!(error instanceof Overtaken)) throw error;
    }
  }
}
