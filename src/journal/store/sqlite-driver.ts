import { accessSync, constants, existsSync } from 'node:fs';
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
import { JournalLostError } from '../loss.js';
import { LOCK_WAIT_MS } from './backend.js';
import type { Tables } from './schema.js';
import { explained, isBusy, isDamage } from './sqlite-errors.js';
import { SqliteFiles } from './sqlite-files.js';

/** The files are looked at after each commit, and otherwise at most this often. */
const CHECK_MS = 5;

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
  readonly #files: SqliteFiles;
  #checkedAt = 0;
  /** Until then the side files may be leftovers of a crash or a full disk, which SQLite's first read repairs. */
  #hasRead = false;
  #lost: JournalLostError | undefined;
  readonly #database: Database.Database;
  readonly #statements = new LRUCache<string, Database.Statement<unknown[]>>({ max: 200 });
  /** Kysely's own mutex wakes every waiter at each release, which is quadratic when many sessions load. */
  readonly #inUse = new Mutex();

  constructor(path: string, database: Database.Database) {
    super({ database });
    this.#path = path;
    this.#files = new SqliteFiles(path);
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

  override async beginTransaction(): Promise<void> {
    this.#checkFilesIfDue();
    await this.#exec('begin immediate');
  }

  /** A write to a file that has lost its name succeeds, and nobody could ever read it. */
  override async commitTransaction(): Promise<void> {
    await this.#exec('commit');
    this.#checkFiles();
  }

  /** Closing would copy a stale WAL over the file, and delete the WAL that has taken its name. */
  override async destroy(): Promise<void> {
    if (!this.#lost) await super.destroy();
  }

  /** After a full disk or an I/O error, SQLite has already rolled back. */
  override async rollbackTransaction(): Promise<void> {
    if (this.#database.inTransaction) await this.#exec('rollback');
  }

  executeQuery<Row>({ sql: text, parameters }: CompiledQuery): Promise<QueryResult<Row>> {
    return this.#run(() => {
      this.#checkFilesIfDue();
      let statement = this.#statements.get(text);
      if (!statement) this.#statements.set(text, (statement = this.#database.prepare(text)));
      // A pragma may work a step at a time, though it gives no columns.
      if (statement.reader || text.startsWith('pragma')) return { rows: statement.all(parameters) as Row[] };
      return { rows: [], numAffectedRows: BigInt(statement.run(parameters).changes) };
    });
  }

  async *streamQuery<Row>(query: CompiledQuery): AsyncIterableIterator<QueryResult<Row>> {
    yield await this.executeQuery<Row>(query);
  }

  #exec(text: string): Promise<void> {
    return this.#run(() => void this.#database.exec(text));
  }

  async #run<T>(attempt: () => T): Promise<T> {
    try {
      const result = await whenUnlocked(attempt);
      this.#hasRead = true;
      return result;
    } catch (error) {
      if (!isDamage(error) || !this.#database.inTransaction) throw explained(error, this.#path);
      throw this.#lose(`${this.#path} is damaged: ${(error as Error).message}. Restore it, or move it away.`);
    }
  }

  #checkFilesIfDue(): void {
    const isDue = this.#lost || !this.#files.areKnown || performance.now() - this.#checkedAt > CHECK_MS;
    if (isDue && this.#hasRead && !this.#database.inTransaction) this.#checkFiles();
  }

  #checkFiles(): void {
    if (this.#lost) throw this.#lost;
    this.#checkedAt = performance.now();
    const { fault, isWalOrphaned, wasWritten } = this.#files.check();
    // SQLite would go on trusting the pages that it has cached, even if a backup was copied over the file.
    if (wasWritten && !fault) this.#database.exec('pragma shrink_memory');
    if (!fault) return;
    try {
      // The deleted WAL is still open here, and this is the last chance to save what it holds.
      if (isWalOrphaned) this.#database.exec('pragma wal_checkpoint(truncate)');
    } catch {
      // The loss is reported either way.
    }
    throw this.#lose(fault);
  }

  #lose(cause: string): JournalLostError {
    // libsql closes what is left open when the event loop runs out, but not at an explicit exit.
    process.once('beforeExit', () => this.#lost && process.exit());
    return (this.#lost = new JournalLostError(cause));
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
