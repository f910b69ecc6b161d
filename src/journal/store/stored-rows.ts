import { setImmediate as nextTick } from 'node:timers/promises';
import { sql } from 'kysely';
import type { Backend, StoredText } from './backend.js';
import type { Row } from './chain.js';
import { LARGE_BYTES, partsOf, SMALL_RECORD, withLargeRows } from './large-rows.js';
import { BATCH_SIZE } from './reader.js';
import { RECORD, type StoredEntry, storedHash, textOf } from './stored.js';

const CHECKED_COLUMNS = [
  'version',
  'event',
  'session_id',
  'at',
  'tool',
  'qualified_tool',
  'decision',
  'topic',
  'hash',
  'latest_at',
] as const;

export interface StoredRow extends StoredEntry {
  readonly columns: StoredText;
}

/** Every row between two numbers, even one whose number no read would ask for, with all its columns. */
export async function* storedRows(backend: Backend, afterSeq: number, lastSeq: number): AsyncGenerator<StoredRow[]> {
  // Types are checked too: a name stored as a blob would look right, while no filter matched it.
  const typed = CHECKED_COLUMNS.map(
    (name) => sql`${backend.typeOf(name)} || ':' || coalesce(cast(${sql.ref(name)} as text), '')`,
  );
  const columns = backend.db
    .selectFrom('entries')
    .select([
      'seq',
      sql<number>`cast(version as integer)`.as('version'),
      backend.text(sql.join(typed, sql` || ' ' || `)).as('columns'),
    ]);
  const whole = columns.select(backend.text(RECORD).as('record'));
  const query = columns
    .select([backend.text(SMALL_RECORD).as('record'), LARGE_BYTES.as('large')])
    .where('seq', '<=', lastSeq)
    .orderBy('seq')
    .limit(BATCH_SIZE);
  for (
    let rows = await (afterSeq === -Infinity ? query : query.where('seq', '>', afterSeq)).execute();
    rows.length > 0;
  ) {
    for (const part of partsOf(rows)) {
      yield await withLargeRows(part, (seqs) => whole.where('seq', 'in', seqs).execute());
      // Lets libsql free the batch's native memory.
      await nextTick();
    }
    rows = await query.where('seq', '>', rows.at(-1)!.seq).execute();
  }
}

const asStored = (value: string | number | null): string =>
  value === null ? 'null:' : `${typeof value === 'number' ? 'integer' : 'text'}:${value}`;

/** Whether every column is what the entry itself gives. `latest_at` also depends on the entries before it. */
export function columnsAgree(stored: StoredRow, expected: Row, { isAfterGap = false } = {}): boolean {
  const wanted = CHECKED_COLUMNS.map((name) => asStored(name === 'hash' ? storedHash(expected) : expected[name]));
  const found = textOf(stored.columns);
  return isAfterGap ? found.replace(/ integer:\d+$/, '') === wanted.slice(0, -1).join(' ') : found === wanted.join(' ');
}
