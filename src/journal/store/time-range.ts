import { type Kysely, sql } from 'kysely';
import type { EntryFilter } from '../journal.js';
import { IS_LATE, IS_MILESTONE, LATE_MS, type Tables } from './schema.js';

/** The entries strictly between two numbers. */
export interface Range {
  after: number;
  before: number;
}

export const NO_END = Number.MAX_SAFE_INTEGER;

/** No entry up to a milestone is later than that milestone's `latest_at`. */
async function lastBefore(db: Kysely<Tables>, since: number): Promise<number> {
  const earlier = db.selectFrom('entries').select('seq').where(IS_MILESTONE).where('latest_at', '<', since);
  return (await earlier.orderBy('latest_at', 'desc').orderBy('seq', 'desc').limit(1).executeTakeFirst())?.seq ?? 0;
}

/** Past a milestone that is `LATE_MS` later, only late entries can match, and those have an index to themselves. */
async function firstAfter(db: Kysely<Tables>, until: number): Promise<number> {
  const entries = db.selectFrom('entries');
  const later = entries
    .select('seq')
    .where(IS_MILESTONE)
    .where('latest_at', '>', until + LATE_MS);
  const milestone = await later.orderBy('latest_at').orderBy('seq').limit(1).executeTakeFirst();
  if (!milestone) return NO_END;
  // The sum keeps the planner from walking back through the whole table for a plain max(seq).
  const late = entries
    .select(sql<number | null>`max(seq + 1)`.as('seq'))
    .where(IS_LATE)
    .where('at', '<=', until);
  return Math.max(milestone.seq, (await late.executeTakeFirst())?.seq ?? 0);
}

/** Where a filter's matches must lie. It is exact whatever the clocks did, and narrow if they were about right. */
export async function rangeOf(db: Kysely<Tables>, { afterSeq, beforeSeq, since, until }: EntryFilter): Promise<Range> {
  return {
    after: Math.max(afterSeq ?? 0, since ? await lastBefore(db, since.getTime()) : 0),
    before: Math.min(beforeSeq ?? NO_END, until ? await firstAfter(db, until.getTime()) : NO_END),
  };
}
