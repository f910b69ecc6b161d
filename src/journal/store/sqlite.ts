import { accessSync, constants, realpathSync, statSync } from 'node:fs';
import { type Kysely, sql } from 'kysely';
import { messageOf, UserError } from '../../util/errors.js';
import { ACCEPT_COMMAND } from '../loss.js';
import type { Backend } from './backend.js';
import {
  type Database,
  formatOf,
  noJournal,
  notAJournal,
  UnreadableJournal,
  type Upgradable,
  upgradable,
} from './format.js';
import { cannotOpen, ensurePrivateFile } from './location.js';
import type { Tables } from './schema.js';
import { connect } from './sqlite-driver.js';
import { explained, isDamage, sqliteCode } from './sqlite-errors.js';
import { fileLease } from './sqlite-lease.js';

const tables = async (db: Kysely<Tables>): Promise<string[]> =>
  (await sql<{ name: string }>`select name from sqlite_schema`.execute(db)).rows.map(({ name }) => name);

function forUser(path: string, error: unknown): unknown {
  const isDamaged = [error, (error as Error | undefined)?.cause].some(isDamage);
  if (!isDamaged && !sqliteCode(error)) return error;
  const fix = isDamaged
    ? `Restore it from a backup, or move it away. If entries are then missing, run ${ACCEPT_COMMAND}.`
    : 'Run "trueforge-bridge verify".';
  return new UserError(`Cannot use ${path}: ${isDamaged ? 'it is damaged' : messageOf(error)}. ${fix}`);
}

const backendOn = (db: Kysely<Tables>, file: string, formats: Upgradable): Backend => ({
  ...formats,
  db,
  name: file,
  replicated: false,
  like: 'like',
  // libsql cuts a string at a NUL, and aborts the process on one that is not UTF-8.
  text: (expression) => sql`cast(ifnull(${expression}, '') as blob)`,
  typeOf: (column) => sql`typeof(${sql.ref(column)})`,
  isDamage,
  explain: (error) => forUser(file, error),
  async findDamage() {
    const { rows } = await sql<{ integrity_check: string }>`pragma integrity_check(1)`.execute(db);
    return rows.find(({ integrity_check }) => integrity_check !== 'ok')?.integrity_check;
  },
  bulkLoad: (load) => db.transaction().execute(load),
  reclaim: async (options) => (await import('./sqlite-reclaim.js')).reclaim(db, options),
  lease: (name) => Promise.resolve().then(() => fileLease(file, name)),
  async close(wasWritten) {
    // Leaves the whole journal in the one file, ready to copy. If that fails, the rest is still safe in the WAL.
    if (wasWritten) await sql`pragma wal_checkpoint(truncate)`.execute(db).catch(() => undefined);
    await db.destroy();
  },
});

export async function openSqlite(path: string, create: boolean): Promise<Backend> {
  let db: Kysely<Tables> | undefined;
  try {
    // SQLite would settle for reading a write-protected file, and then never write to it.
    if (create) accessSync(ensurePrivateFile(path), constants.W_OK);
    else if (!statSync(path).isFile()) throw new Error('it is not a file');
    const file = realpathSync(path);
    db = connect(file);
    const database: Database = { db, name: path, keyType: 'integer', tables };
    const format = await formatOf(database);
    if (format === 0 && !create) throw noJournal(path);
    // It takes effect only before the first table is made.
    if (format === 0) await sql`pragma auto_vacuum = incremental`.execute(db);
    if (create) await sql`pragma journal_mode = wal`.execute(db);
    await sql`pragma synchronous = full`.execute(db);
    await sql`pragma secure_delete = on`.execute(db);
    const formats = upgradable(database, format);
    if (create) await formats.upgrade();
    return backendOn(db, file, formats);
  } catch (error) {
    await db?.destroy();
    if (error instanceof UserError) throw error;
    if ((error as NodeJS.ErrnoException).code === 'ENOENT') throw noJournal(path);
    if (sqliteCode(error) === 'SQLITE_NOTADB') throw notAJournal(path);
    if (isDamage(error))
      throw new UnreadableJournal(`${path} is damaged: ${messageOf(error)}. Restore it from a backup.`);
    const known = explained(error, path);
    throw known === error ? cannotOpen(path, error) : known;
  }
}
