import type { Kysely } from 'kysely';
import type { Store } from '../../journal/store/open.js';
import type { Resolution } from '../incident.js';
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
  /** One row: the last entry that the other tables take in. */
  findings_1_cursor: { id: number; seq: number; hash: string };
  findings_1_incidents: IncidentRow;
  findings_1_waste: WasteMark & { seq: number };
  /** What the detectors remember, as JSON. */
  findings_1_memory: { shelf: string; key: string; used: number; value: string };
}

export type Db = Kysely<Tables>;

/** Outside text may hold a NUL or half a character, which neither database keeps. JSON escapes both. */
export const keyText = (text: string | null): string => JSON.stringify(text);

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
    .addColumn('seq', 'integer', (column) => column.primaryKey())
    .addColumn('reason', 'text')
    .addColumn('tokens', 'double precision')
    .execute();
  await table('findings_1_memory')
    .addColumn('shelf', 'text')
    .addColumn('key', 'text')
    .addColumn('used', 'double precision')
    .addColumn('value', 'text')
    .addPrimaryKeyConstraint('findings_1_memory_key', ['shelf', 'key'])
    .execute();
  await table('findings_1_cursor')
    .addColumn('id', 'integer', (column) => column.primaryKey())
    .addColumn('seq', 'integer')
    .addColumn('hash', 'text')
    .execute();
  await db
    .insertInto('findings_1_cursor')
    .values({ id: 1, seq: 0, hash: '' })
    .onConflict((conflict) => conflict.doNothing())
    .execute();
}

const exist = async (db: Db): Promise<boolean> =>
  (await db.introspection.getTables()).some(({ name }) => name === 'findings_1_cursor');

/** Makes the tables if they are missing. */
export async function tablesOf(store: Pick<Store, 'derived'>): Promise<Db> {
  const db = store.derived<Tables>();
  try {
    if (!(await exist(db))) await db.transaction().execute(createTables);
  } catch (error) {
    // In PostgreSQL, the slower of two processes that create a table fails.
    if (!(await exist(db))) throw error;
  }
  return db;
}
