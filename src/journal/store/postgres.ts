import { type Kysely, sql } from 'kysely';
import pg from 'pg';
import { messageOf, UserError } from '../../errors.js';
import type { Backend } from './backend.js';
import { type Database, formatOf, migrate, noJournal } from './format.js';
import { connect } from './postgres-driver.js';
import { rowLease } from './postgres-lease.js';
import { TABLE_NAMES, type Tables } from './schema.js';

/** Only the journal's own names count, so it can share a schema with other tables. */
async function tables(db: Kysely<Tables>): Promise<string[]> {
  const { rows } = await sql<{ name: string }>`select relname as name from pg_class where relname = any(${TABLE_NAMES})
    and relnamespace = (select oid from pg_namespace where nspname = current_schema())`.execute(db);
  return rows.map(({ name }) => name);
}

/** An `@` after the host means that a password's `/`, `?` or `#` ended it early, and a part of that would be shown. */
function nameOf(url: string): string {
  try {
    if (!/^\w+:\/\/[^/?#]*([/?][^@#]*)?$/.test(url)) throw new Error();
    const { host, port, database } = new pg.Client(url);
    return `PostgreSQL database ${database} on ${host}:${port}`;
  } catch (error) {
    const { path } = error as NodeJS.ErrnoException;
    throw new UserError(
      path
        ? `BRIDGE_STORE names a certificate or key, ${path}, that cannot be read.`
        : 'BRIDGE_STORE is not a valid URL. Write postgres://user:password@host:5432/database, and percent-encode any @ / ? # or % in its parts.',
    );
  }
}

async function refuseOtherEncodings(db: Kysely<Tables>, name: string): Promise<void> {
  const { rows } = await sql<{ server_encoding: string }>`show server_encoding`.execute(db);
  const encoding = rows[0]?.server_encoding;
  if (encoding !== 'UTF8') throw new UserError(`${name} is in ${encoding}. Use one made with ENCODING 'UTF8'.`);
}

const backendOn = (db: Kysely<Tables>, renewals: Kysely<Tables>, name: string): Backend => ({
  db,
  name,
  replicated: true,
  like: 'ilike',
  text: (expression) => sql`coalesce(${expression}, '')`,
  typeOf: (column) => sql`case when ${sql.ref(column)} is null then 'null'
    when pg_typeof(${sql.ref(column)}) = 'text'::regtype then 'text' else 'integer' end`,
  isDamage: (error) => error instanceof pg.DatabaseError && ['XX001', 'XX002'].includes(error.code ?? ''),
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
  lease: (leaseName) => rowLease(db, renewals, leaseName),
  close: async () => void (await Promise.all([db.destroy(), renewals.destroy()])),
});

export async function openPostgres(url: string, create: boolean): Promise<Backend> {
  const name = nameOf(url);
  const db = connect(url, name, { size: 6, timeoutMs: 10_000 });
  try {
    const database: Database = { db, name, keyType: 'bigint', tables };
    const format = await formatOf(database);
    if (format === 0 && !create) throw noJournal(name);
    if (format === 0) await refuseOtherEncodings(db, name);
    await migrate(database, format);
    return backendOn(db, connect(url, name, { size: 2, timeoutMs: 2000 }), name);
  } catch (error) {
    await db.destroy();
    if (error instanceof UserError) throw error;
    throw new UserError(`Cannot open ${name}: ${messageOf(error)}. Check BRIDGE_STORE, and the rights of its user.`);
  }
}
