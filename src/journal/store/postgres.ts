import { type Kysely, sql } from 'kysely';
import pg from 'pg';
import { messageOf, UserError } from '../../util/errors.js';
import type { Backend } from './backend.js';
import { type Database, formatOf, noJournal, type Upgradable, upgradable } from './format.js';
import { connect } from './postgres-driver.js';
import { rowLease } from './postgres-lease.js';
import { reclaim } from './postgres-reclaim.js';
import { type Address, addressOf } from './postgres-url.js';
import { TABLE_NAMES, type Tables } from './schema.js';

/** Only the journal's own names count, so it can share a schema with other tables. */
async function tables(db: Kysely<Tables>): Promise<string[]> {
  const { rows } = await sql<{ name: string }>`select relname as name from pg_class where relname = any(${TABLE_NAMES})
    and relnamespace = (select oid from pg_namespace where nspname = current_schema())`.execute(db);
  return rows.map(({ name }) => name);
}

/** What must hold before the tables are made. */
async function refuseUnfit(db: Kysely<Tables>, name: string): Promise<void> {
  const { rows } = await sql<{
    encoding: string;
    schema: string | null;
    path: string;
  }>`select current_schema() as schema,
    current_setting('server_encoding') as encoding, current_setting('search_path') as path`.execute(db);
  const { encoding, schema, path } = rows[0]!;
  if (encoding !== 'UTF8') throw new UserError(`${name} is in ${encoding}. Use one made with ENCODING 'UTF8'.`);
  if (!schema) throw new UserError(`${name} has no schema ${path} that this user may use. Make it with CREATE SCHEMA.`);
}

const backendOn = (db: Kysely<Tables>, renewals: Kysely<Tables>, address: Address, formats: Upgradable): Backend => ({
  ...formats,
  db,
  name: address.name,
  replicated: true,
  like: 'ilike',
  text: (expression) => sql`coalesce(${expression}, '')`,
  typeOf: (column) => sql`case when ${sql.ref(column)} is null then 'null'
    when pg_typeof(${sql.ref(column)}) = 'text'::regtype then 'text' else 'integer' end`,
  isDamage: (error) => error instanceof pg.DatabaseError && ['XX001', 'XX002'].includes(error.code ?? ''),
  explain: (error) =>
    error instanceof pg.DatabaseError
      ? new UserError(`${address.name} refused: ${error.message}. Check the database, and the rights of its user.`)
      : error,
  findDamage: () => Promise.resolve(undefined),
  bulkLoad: (load) =>
    db.transaction().execute(async (transaction) => {
      // Its input may be a slow pipe.
      await sql`set local idle_in_transaction_session_timeout = '5min'`.execute(transaction);
      const result = await load(transaction);
      // Without fresh statistics, the planner would pass over the indexes.
      await sql`analyze entries`.execute(transaction);
      return result;
    }),
  reclaim: (options) => reclaim(address, options),
  lease: (leaseName) => rowLease(db, renewals, leaseName),
  close: async () => void (await Promise.all([db.destroy(), renewals.destroy()])),
});

export async function openPostgres(url: string, create: boolean): Promise<Backend> {
  const address = addressOf(url);
  const { name } = address;
  const db = connect(address, { size: 6, timeoutMs: 10_000 });
  try {
    const database: Database = { db, name, keyType: 'bigint', tables };
    const format = await formatOf(database);
    if (format === 0 && !create) throw noJournal(name);
    if (format === 0) await refuseUnfit(db, name);
    const formats = upgradable(database, format);
    if (create) await formats.upgrade();
    return backendOn(db, connect(address, { size: 2, timeoutMs: 2000 }), address, formats);
  } catch (error) {
    await db.destroy();
    if (error instanceof UserError) throw error;
    throw new UserError(`Cannot open ${name}: ${messageOf(error)}. Check BRIDGE_STORE, and the rights of its user.`);
  }
}
