import { accessSync, constants, existsSync, statSync } from 'node:fs';
import { dirname } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { pathToFileURL } from 'node:url';
import { Mutex } from 'async-mutex';
import {
  type CompiledQuery,
  type DatabaseConnection,
  Kysely,
  type QueryResult,
  SqliteDialect,
  SqliteDriver,
} from 'kysely';
import Database from 'libsql';
import { LRUCache } from 'lru-cache';
import { LOCK_WAIT_MS } from './backend.js';
import type { Tables } from './schema.js';

export const sqliteCode = (error: unknown): string => (error instanceof Database.SqliteError ? error.code : '');

export const isBusy = (error: unknown): boolean => sqliteCode(error).startsWith('SQLITE_BUSY');

export const isDamage = (error: unknown): boolean => sqliteCode(error).startsWith('SQLITE_CORRUPT');

/** Waits for another process's lock. SQLite's own busy timeout would stop the event loop while it waited. */
async function whenUnlocked<T>(attempt: () => T): Promise<T> {
  const deadline = performance.now() + LOCK_WAIT_MS;
  for (;;) {
    try {
      return attempt();
    } catch (error) {
      if (!isBusy(error) || performance.now() > deadline) throw error;
      await sleep(1 + Math.random() * 4);
    }
  }
}

/** Kysely's driver, changed to reuse statements and to take the write lock as a transaction begins. */
class JournalDriver extends SqliteDriver implements DatabaseConnection {
  readonly #path: string;
  readonly #inode: bigint;
  readonly #database: Database.Database;
  readonly #statements = new LRUCache<string, Database.Statement<unknown[]>>({ max: 200 });
  /** Kysely's own mutex wakes every waiter at each release, which is quadratic when many sessions load. */
  readonly #inUse = new Mutex();

  constructor(path: string, database: Database.Database) {
    super({ database });
    this.#path = path;
    this.#inode = statSync(path, { bigint: true }).ino;
    this.#database = database;
  }

  override async acquireConnection(): Promise<DatabaseConnection> {
    await this.#inUse.acquire();
    return this;
  }

  override releaseConnection(): Promise<void> {
    this.#inUse.release();
    return Promise.resolve();
  }

  override beginTransaction(): Promise<void> {
    // Writes to a file that has lost its name would succeed, and nobody could ever read them.
    if (statSync(this.#path, { bigint: true, throwIfNoEntry: false })?.ino !== this.#inode) {
      return Promise.reject(new Error(`${this.#path} was deleted or replaced while in use`));
    }
    return this.#exec('begin immediate');
  }

  override commitTransaction(): Promise<void> {
    return this.#exec('commit');
  }

  /** After a full disk or an I/O error, SQLite has already rolled back. */
  override async rollbackTransaction(): Promise<void> {
    if (this.#database.inTransaction) await this.#exec('rollback');
  }

  executeQuery<Row>({ sql: text, parameters }: CompiledQuery): Promise<QueryResult<Row>> {
    return whenUnlocked(() => {
      let statement = this.#statements.get(text);
      if (!statement) this.#statements.set(text, (statement = this.#database.prepare(text)));
      if (statement.reader) return { rows: statement.all(parameters) as Row[] };
      return { rows: [], numAffectedRows: BigInt(statement.run(parameters).changes) };
    });
  }

  async *streamQuery<Row>(query: CompiledQuery): AsyncIterableIterator<QueryResult<Row>> {
    yield await this.executeQuery<Row>(query);
  }

  #exec(text: string): Promise<void> {
    return whenUnlocked(() => void this.#database.exec(text));
  }
}

/** SQLite cannot make its side files beside a backup on a read-only volume, and must be told to do without. */
function isReadOnlyCopy(path: string): boolean {
  try {
    accessSync(dirname(path), constants.W_OK);
    return false;
  } catch {
    return !existsSync(`${path}-wal`);
  }
}

/** Connects to a file that exists. It never creates one. */
export function connect(path: string): Kysely<Tables> {
  const database = new Database(`${pathToFileURL(path).href}?${isReadOnlyCopy(path) ? 'immutable=1' : 'mode=rw'}`);
  const driver = new JournalDriver(path, database);
  return new Kysely({ dialect: Object.assign(new SqliteDialect({ database }), { createDriver: () => driver }) });
}
