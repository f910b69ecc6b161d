import { setImmediate as nextTick } from 'node:timers/promises';
import type { Kysely, SelectQueryBuilder } from 'kysely';
import { UserError } from '../../errors.js';
import { isObject } from '../../policy/call.js';
import type { JournalEvent } from '../events.js';
import type { Entry, EntryFilter } from '../journal.js';
import { type EntryRow, refuseNewerFormat, type Tables } from './schema.js';

const PAGE_SIZE = 250;
const ENTRY_COLUMNS = ['seq', 'version', 'hash', 'body'] as const;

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

export function parseBody(body: string): JournalEvent | undefined {
  try {
    const event = JSON.parse(body) as JournalEvent;
    return isObject(event) ? event : undefined;
  } catch {
    return undefined;
  }
}

function toEntry({ seq, version, hash, body }: Pick<EntryRow, (typeof ENTRY_COLUMNS)[number]>): Entry {
  refuseNewerFormat(version);
  const event = parseBody(body);
  if (!event) throw new UserError(`Entry ${seq} of the journal is damaged. Run "trueforge-bridge verify".`);
  return { seq, hash, event };
}

export async function* readEntries(db: Kysely<Tables>, filter: EntryFilter): AsyncGenerator<Entry> {
  const { afterSeq = 0, events, sessionId, tool, decision, since, until } = filter;
  if (events?.length === 0) return;
  let query = db.selectFrom('entries').select(ENTRY_COLUMNS);
  if (events) query = query.where('event', 'in', events);
  if (sessionId !== undefined) query = query.where('session_id', '=', sessionId);
  if (tool !== undefined) query = query.where((is) => is('tool', '=', tool).or('qualified_tool', '=', tool));
  if (decision) query = query.where('decision', '=', decision);
  if (since) query = query.where('at', '>=', since.getTime());
  if (until) query = query.where('at', '<=', until.getTime());
  for await (const rows of pages(db, query, afterSeq)) for (const row of rows) yield toEntry(row);
}

export async function readHead(db: Kysely<Tables>): Promise<Entry | undefined> {
  const row = await db.selectFrom('entries').select(ENTRY_COLUMNS).orderBy('seq', 'desc').limit(1).executeTakeFirst();
  return row && toEntry(row);
}
