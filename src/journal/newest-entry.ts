import type { JournalEvent } from './events.js';
import type { Entry, EntryFilter, Journal } from './journal.js';

/** The last match, however many pages back it lies. */
export async function newestEntry(
  journal: Journal,
  filter: EntryFilter,
  where?: (event: JournalEvent) => boolean,
): Promise<Entry | undefined> {
  for (let { beforeSeq } = filter; ;) {
    const { entries, next } = await journal.page(filter, { beforeSeq, limit: 1, where });
    if (entries[0] ?? next === undefined) return entries[0];
    beforeSeq = next;
  }
}
