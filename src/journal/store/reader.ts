import { isUtf8 } from 'node:buffer';
import { setImmediate as nextTick } from 'node:timers/promises';
import { type Kysely, type SelectQueryBuilder, sql } from 'kysely';
import { UserError } from '../../errors.js';
import { isObject } from '../../policy/call.js';
import type { JournalEvent } from '../events.js';
import type { Entry, EntryFilter, Page } from '../journal.js';
import { GENESIS_HASH } from './chain.js';
import { refuseNewerFormat, type Tables } from './schema.js';
import { bytesOf, isDamage } from './sqlite.js';

const PAGE_SIZE = 250;
const ENTRY_COLUMNS = ['seq', 'version', bytesOf(sql`hash || body`).as('record')] as const;

/**
 * Runs a query a page at a time, oldest first, up to about where the journal ended when it began.
 * No cursor stays open between pages, so a slow consumer holds up neither appends nor checkpoints.
 */
export async function* pages<Row extends { seq: number }>(
  db: Kysely<Tables>,
  query: SelectQueryBuilder<Tables, 'entries', Row>,
  afterSeq: number,
): AsyncGenerator<Row[]> {
  let lastSeq: number | undefined;
  for (;;) {
    const rows = await query.where('seq', '>', afterSeq).orderBy('entries.seq').limit(PAGE_SIZE).execute();
    const lastOfFullPage = rows[PAGE_SIZE - 1];
    yield rows;
    if (!lastOfFullPage) return;
    afterSeq = lastOfFullPage.seq;
    if (lastSeq === undefined) query = query.where('seq', '<=', (lastSeq = await headSeq(db)));
    // Lets other work run, and lets libsql free the page's native memory.
    await nextTick();
  }
}

export async function headSeq(db: Kysely<Tables>): Promise<number> {
  const head = await db.selectFrom('entries').select('seq').orderBy('seq', 'desc').limit(1).executeTakeFirst();
  return head?.seq ?? 0;
}

/** Undefined if the bytes are not JSON in UTF-8. */
export function parseStored(bytes: Buffer): unknown {
  try {
    return isUtf8(bytes) ? JSON.parse(bytes.toString()) : undefined;
  } catch {
    return undefined;
  }
}

export function parseBody(bytes: Buffer): JournalEvent | undefined {
  const event = parseStored(bytes) as JournalEvent;
  return isObject(event) ? event : undefined;
}

function toEntry({ seq, version, record }: { seq: number; version: number; record: ArrayBuffer }): Entry {
  refuseNewerFormat(version);
  const bytes = Buffer.from(record);
  const event = parseBody(bytes.subarray(GENESIS_HASH.length));
  if (!event) throw new UserError(`Entry ${seq} of the journal is damaged. Run "trueforge-bridge verify".`);
  return { seq, hash: bytes.toString('latin1', 0, GENESIS_HASH.length), event };
}

type EntryQuery = SelectQueryBuilder<Tables, 'entries', { seq: number; version: number; record: ArrayBuffer }>;

function matching(db: Kysely<Tables>, filter: EntryFilter): EntryQuery {
  const { events, sessionId, tool, decision, contains, since, until } = filter;
  let query = db.selectFrom('entries').select(ENTRY_COLUMNS);
  if (events) query = query.where('event', 'in', events);
  if (sessionId !== undefined) query = query.where('session_id', '=', sessionId);
  if (tool !== undefined) query = query.where((is) => is('tool', '=', tool).or('qualified_tool', '=', tool));
  if (decision) query = query.where('decision', '=', decision);
  if (contains) query = query.where(sql`instr(lower(body), ${contains.toLowerCase()})`, '>', 0);
  if (since) query = query.where('at', '>=', since.getTime());
  if (until) query = query.where('at', '<=', until.getTime());
  return query;
}

export const readPage = async (
  db: Kysely<Tables>,
  filter: EntryFilter,
  { beforeSeq, limit }: { beforeSeq?: number; limit: number },
): Promise<Page> => {
  let query = matching(db, filter).where('seq', '>', filter.afterSeq ?? 0);
  if (beforeSeq !== undefined) query = query.where('seq', '<', beforeSeq);
  const entries = (await query.orderBy('entries.seq', 'desc').limit(limit).execute()).map(toEntry);
  return { entries, next: entries[limit - 1]?.seq };
};

export async function* readEntries(db: Kysely<Tables>, filter: EntryFilter): AsyncGenerator<Entry> {
  const { afterSeq = 0, events } = filter;
  if (events?.length === 0) return;
  const query = matching(db, filter);
  try {
    for await (const rows of pages(db, query, afterSeq)) for (const row of rows) yield toEntry(row);
  } catch (error) {
    if (!isDamage(error)) throw error;
    throw new UserError(`The journal's file is damaged. Run "trueforge-bridge verify".`, { cause: error });
  }
}

export async function readHead(db: Kysely<Tables>): Promise<Entry | undefined> {
  const row = await db.selectFrom('entries').select(ENTRY_COLUMNS).orderBy('seq', 'desc').limit(1).executeTakeFirst();
  return row && toEntry(row);
}
