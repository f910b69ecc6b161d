import type { Kysely } from 'kysely';
import { UserError } from '../../errors.js';

/** What filters look at. Each is copied from the entry's body, and `verify` checks that it still agrees. */
export interface FilterColumns {
  event: string;
  session_id: string;
  /** Epoch milliseconds. */
  at: number;
  tool: string | null;
  qualified_tool: string | null;
  decision: string | null;
}

export interface EntryRow extends FilterColumns {
  seq: number;
  version: number;
  hash: string;
  /** The event as JSON: the very bytes that were hashed. */
  body: string;
}

export interface Tables {
  bridge_format: { version: number };
  entries: EntryRow;
  snapshots: { name: string; seq: number; state: string };
}

/** Step N takes a store from format N to N + 1, in SQL that SQLite and PostgreSQL share. */
const MIGRATIONS: readonly ((db: Kysely<Tables>) => Promise<void>)[] = [
  async ({ schema }) => {
    await schema
      .createTable('bridge_format')
      .addColumn('version', 'integer', (column) => column.primaryKey())
      .execute();
    await schema
      .createTable('entries')
      .addColumn('seq', 'integer', (column) => column.primaryKey())
      .addColumn('version', 'integer', (column) => column.notNull())
      .addColumn('event', 'text', (column) => column.notNull())
      .addColumn('session_id', 'text', (column) => column.notNull())
      .addColumn('at', 'bigint', (column) => column.notNull())
      .addColumn('tool', 'text')
      .addColumn('qualified_tool', 'text')
      .addColumn('decision', 'text')
      .addColumn('hash', 'text', (column) => column.notNull())
      .addColumn('body', 'text', (column) => column.notNull())
      .execute();
    // The only index, since each one is paid for on every approval.
    await schema.createIndex('entries_by_session').on('entries').columns(['session_id', 'seq']).execute();
    await schema
      .createTable('snapshots')
      .addColumn('name', 'text', (column) => column.primaryKey())
      .addColumn('seq', 'integer', (column) => column.notNull())
      .addColumn('state', 'text', (column) => column.notNull())
      .execute();
  },
];

export const FORMAT_VERSION = MIGRATIONS.length;

export function refuseNewerFormat(version: number): void {
  if (version <= FORMAT_VERSION) return;
  throw new UserError(
    `The journal is in format ${version}, and this version reads up to format ${FORMAT_VERSION}. Upgrade trueforge-bridge.`,
  );
}

/** The store's format: 0 for an empty database, and undefined for somebody else's. */
export async function formatOf(db: Kysely<Tables>): Promise<number | undefined> {
  const tables = await db.introspection.getTables();
  if (tables.length === 0) return 0;
  if (!tables.some(({ name }) => name === 'bridge_format')) return undefined;
  const newest = await db.selectFrom('bridge_format').select('version').orderBy('version', 'desc').executeTakeFirst();
  return newest?.version;
}

/** The format is read under the write lock, so processes that start together migrate once. */
export function migrate(db: Kysely<Tables>): Promise<void> {
  return db.transaction().execute(async (transaction) => {
    let version = (await formatOf(transaction)) ?? 0;
    for (const step of MIGRATIONS.slice(version)) {
      await step(transaction);
      await transaction.insertInto('bridge_format').values({ version: ++version }).execute();
    }
  });
}
