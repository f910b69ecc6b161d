import { newestEntry } from '../../journal/newest-entry.js';
import type { Store } from '../../journal/store/open.js';
import { UserError } from '../../util/errors.js';
import type { OfPeriod, Period } from './report.js';

/** Figures for such a period would all be zero, and pass for a quiet time. */
export class PeriodArchived extends UserError {
  constructor(until: Date) {
    super(
      `This period has been archived, like all entries up to ${until.toISOString()}. ` +
        'To report on it, import the archive into a new store.',
    );
  }
}

/** The period, and how much of it has been archived. It throws if all of its entries have. */
export async function scopeOf(store: Store, { since, until }: Period): Promise<OfPeriod> {
  const archived = await store.archivedUntil();
  if (archived && since <= archived && !(await newestEntry(store, { afterSeq: await store.archivedSeq(), until })))
    throw new PeriodArchived(archived);
  return {
    since: since.toISOString(),
    until: until.toISOString(),
    ...(archived && since <= archived && { archived_until: archived.toISOString() }),
  };
}
