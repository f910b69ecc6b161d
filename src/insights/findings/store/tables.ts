import { randomUUID } from 'node:crypto';
import type { Kysely } from 'kysely';
import { sha256 } from '../../../core/input/hash.js';
import type { Store } from '../../../journal/store/open.js';
import type { Resolution, Resolved } from '../incident.js';
import type { WasteMark } from '../trace-score.js';

export interface IncidentRow extends Pick<Resolution, 'resolution_status'> {
  number: number;
  id: string;
  type: string;
  severity: string;
  /** Epoch milliseconds. */
  at: number;
  /** `keyText` of the session's id. */
  session: string;
  /** Both are JSON. */
  finding: string;
  resolution: string | null;
}

/** The names hold a version. Raise it when a detector or a shape changes, and all is rebuilt from the journal. */
export interface Tables {
  /** One row: the last entry that the other tables take in, and the last incident's number. */
  findings_1_cursor: { id: number; seq: number; incidents: number };
  findings_1_incidents: IncidentRow;
  findings_1_waste: WasteMark & { seq: number };
  /** What the detectors remember: each `SavedItem` as JSON, under the `keyText` of its key. `shelf` names its table. */
  findings_1_memory: { shelf: string; key: string; item: string };
}

export type Db = Kysely<Tables>;

/** Outside text may be too long to index, or hold what neither database keeps. */
export const keyText = (text: string | null): string => sha256(text ?? '').slice(0, 32);

async function createTables(db: Db): Promise<void> {
  const table = (name: keyof Tables) => db.schema.createTable(name).ifNotExists();
  await table('findings_1_incidents')
    .addColumn('number', 'integer', (column) => column.primaryKey())
    .addColumn('id', 'text')
    .addColumn('type', 'text')
    .addColumn('severity', 'text')
    .addColumn('resolution_status', 'text')
    .addColumn('at', 'bigint')
    .addColumn('session', 'text')
    .addColumn('finding', 'text')
    .addColumn('resolution', 'text')
    .execute();
  const indexes = { id: ['id'], session: ['session'], kind: ['type', 'resolution_status', 'severity', 'at'] };
  for (const [name, columns] of Object.entries(indexes)) {
    await db.schema
      .createIndex(`findings_1_by_${name}`)
      .ifNotExists()
      .on('findings_1_incidents')
      .columns(columns)
      .execute();
  }
  await table('findings_1_waste')
    .addColumn('seq', 'bigint', (column) => column.primaryKey())
    .addColumn('reason', 'text')
    .addColumn('tokens', 'double precision')
    .execute();
  await table('findings_1_memory')
    .addColumn('shelf', 'text')
    .addColumn('key', 'text')
    .addColumn('item', 'text')
    .addPrimaryKeyConstraint('findings_1_memory_key', ['shelf', 'key'])
    .execute();
  await table('findings_1_cursor')
    .addColumn('id', 'integer', (column) => column.primaryKey())
    .addColumn('seq', 'bigint')
    .addColumn('incidents', 'integer')
    .execute();
  await db
    .insertInto('findings_1_cursor')
    .values({ id: 1, seq: 0, incidents: 0 })
    .onConflict((conflict) => conflict.doNothing())
    .execute();
}

/** Makes the tables if they are missing. */
export async function tablesOf(store: Pick<Store, 'derived'>): Promise<Db> {
  const db = store.derived<Tables>();
  // Asking first takes no lock, and works on a read-only copy.
  await readCursor(db).catch(() => db.transaction().execute(createTables));
  return db;
}

export const readCursor = (db: Db): Promise<Omit<Tables['findings_1_cursor'], 'id'>> =>
  db.selectFrom('findings_1_cursor').select(['seq', 'incidents']).executeTakeFirstOrThrow();

const ERASURES = { shelf: 'erasures', key: '' };

/** Changes with each erasure, so that no writer saves what it has remembered from before. */
export async function lastErasure(db: Db): Promise<string | undefined> {
  const query = db.selectFrom('findings_1_memory').select('item').where('shelf', '=', ERASURES.shelf);
  return (await query.executeTakeFirst())?.item;
}

export async function noteErasure(transaction: Db): Promise<void> {
  await transaction.deleteFrom('findings_1_memory').where('shelf', '=', ERASURES.shelf).execute();
  await transaction
    .insertInto('findings_1_memory')
    .values({ ...ERASURES, item: randomUUID() })
    .execute();
}

/** Empties the tables, so that they are derived again from the first entry. */
export const clearTables = (db: Db): Promise<void> =>
  db.transaction().execute(async (transaction) => {
    for (const table of ['findings_1_incidents', 'findings_1_waste', 'findings_1_memory'] as const) {
      await transaction.deleteFrom(table).execute();
    }
    await transaction.updateTable('findings_1_cursor').set({ seq: 0, incidents: 0 }).execute();
  });

/** Of two resolutions in the journal, the later stands. */
export async function markResolved(
  db: Db,
  { event, id, ...resolution }: Resolved,
  { ifOpen = false } = {},
): Promise<void> {
  const update = db
    .updateTable('findings_1_incidents')
    .set({ resolution_status: resolution.resolution_status, resolution: JSON.stringify(resolution) })
    .where('id', '=', id);
  await (ifOpen ? update.where('resolution', 'is', null) : update).execute();
}
