import { type Kysely, sql, type SqlBool } from 'kysely';
import { UserError } from '../../util/errors.js';

/** What filters look at. Each is copied from the entry's body, and `verify` checks that it still agrees. */
export interface FilterColumns {
  event: string;
  session_id: string;
  /** Epoch milliseconds. */
  at: number;
  tool: string | null;
  qualified_tool: string | null;
  decision: string | null;
  /** The kind of event, or a verdict's `deny` or `hold`. Null for the routine entries of an approval. */
  topic: string | null;
}

export interface EntryRow extends FilterColumns {
  seq: number;
  version: number;
  /** The latest `at` up to this entry. Unlike `at`, which several clocks write, it never goes back. */
  latest_at: number;
  hash: string;
  /** The event as JSON, which is packed from format 2 on. */
  body: string;
}

export interface Tables {
  bridge_format: { version: number };
  entries: EntryRow;
  /** `hash` is that of entry `seq`, and ties the snapshot to one chain. */
  snapshots: { name: string; seq: number; hash: string; state: string };
  /** States as of the last archived entry, `seq`. Unlike snapshots, nothing left in the store could rebuild them. */
  carried: { name: string; seq: number; state: string };
  /** Empty in SQLite, where a lease is a lock on a file. */
  leases: { name: string; token: string; holder: string; expires_at: number };
}

export const TABLE_NAMES: readonly string[] = ['bridge_format', 'entries', 'snapshots', 'carried', 'leases'];

export const LATE_MS = 60_000;
/** The conditions of two partial indexes. A query must repeat one to the letter to use its index. */
export const IS_MILESTONE = sql<SqlBool>`seq % 256 = 0`;
export const IS_LATE = sql<SqlBool>`latest_at - at > ${sql.lit(LATE_MS)}`;

/** A 64-bit key. SQLite keeps rows in its order only if it is spelled `integer`. */
export type KeyType = 'integer' | 'bigint';

/** Step N takes a store from format N to N + 1, in SQL that SQLite and PostgreSQL share. */
const MIGRATIONS: readonly ((db: Kysely<Tables>, keyType: KeyType) => Promise<void>)[] = [
  async ({ schema }, keyType) => {
    const steps = [
      schema.createTable('bridge_format').addColumn('version', 'integer', (column) => column.primaryKey()),
      schema
        .createTable('entries')
        .addColumn('seq', keyType, (column) => column.primaryKey())
        .addColumn('at', 'bigint', (column) => column.notNull())
        .addColumn('latest_at', 'bigint', (column) => column.notNull())
        .addColumn('version', 'integer', (column) => column.notNull())
        .addColumn('event', 'text', (column) => column.notNull())
        .addColumn('session_id', 'text', (column) => column.notNull())
        .addColumn('tool', 'text')
        .addColumn('qualified_tool', 'text')
        .addColumn('decision', 'text')
        .addColumn('topic', 'text')
        .addColumn('hash', 'text', (column) => column.notNull())
        .addColumn('body', 'text', (column) => column.notNull()),
      // The only index that every approval pays for.
      schema.createIndex('entries_by_session').on('entries').columns(['session_id', 'seq']),
      schema.createIndex('entries_by_topic').on('entries').columns(['topic', 'seq']).where('topic', 'is not', null),
      schema.createIndex('milestones_by_time').on('entries').columns(['latest_at', 'seq']).where(IS_MILESTONE),
      schema.createIndex('late_entries_by_time').on('entries').columns(['at', 'latest_at', 'seq']).where(IS_LATE),
      schema
        .createTable('snapshots')
        .addColumn('name', 'text', (column) => column.primaryKey())
        .addColumn('seq', 'bigint', (column) => column.notNull())
        .addColumn('hash', 'text', (column) => column.notNull())
        .addColumn('state', 'text', (column) => column.notNull()),
      schema
        .createTable('leases')
        .addColumn('name', 'text', (column) => column.primaryKey())
        .addColumn('token', 'text', (column) => column.notNull())
        .addColumn('holder', 'text', (column) => column.notNull())
        .addColumn('expires_at', 'bigint', (column) => column.notNull()),
    ];
    for (const step of steps) await step.execute();
  },
  // No entry is rewritten: each keeps the format that it was hashed in.
  ({ schema }) =>
    schema
      .createTable('carried')
      .addColumn('name', 'text', (column) => column.notNull())
      .addColumn('seq', 'bigint', (column) => column.notNull())
      .addColumn('state', 'text', (column) => column.notNull())
      .addPrimaryKeyConstraint('carried_key', ['name', 'seq'])
      .execute(),
];

export const FORMAT_VERSION = MIGRATIONS.length;

export function refuseNewerFormat(version: number): void {
  if (version <= FORMAT_VERSION) return;
  throw new UserError(
    `The journal is in format ${version}, and this version reads up to format ${FORMAT_VERSION}. Upgrade trueforge-bridge.`,
  );
}

export const migrationsAfter = (format: number): typeof MIGRATIONS => MIGRATIONS.slice(format);
