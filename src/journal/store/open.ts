import { accessSync, constants, realpathSync, statSync } from 'node:fs';
import { type Kysely, sql } from 'kysely';
import type { Observable } from 'rxjs';
import { messageOf, UserError } from '../../errors.js';
import type { Entry, Journal, Snapshot } from '../journal.js';
import { Appender } from './appender.js';
import { cannotOpen, ensurePrivateFile, storePath } from './location.js';
import { headSeq, parseStored, readEntries, readHead, readPage } from './reader.js';
import { FORMAT_VERSION, formatOf, migrate, refuseNewerFormat, type Tables } from './schema.js';
import { bytesOf, connect, isDamage, sqliteCode } from './sqlite.js';
import { type Verification, verifyChain } from './verify.js';

export interface Store extends Journal {
  /** What this process has committed. */
  readonly commits: Observable<readonly Entry[]>;
  /** For tables that a fold keeps beside the journal. They are no part of the format, and can always be rebuilt. */
  derived<DerivedTables>(): Kysely<DerivedTables>;
  /** Checks the chain. `keptHead` is a head hash that was kept elsewhere, and must still be in it. */
  verify(keptHead?: string): Promise<Verification>;
  /** Waits for the appends already made. */
  close(): Promise<void>;
}

const noJournal = (path: string): UserError =>
  new UserError(`There is no journal at ${path}. "trueforge-bridge run" makes one; BRIDGE_STORE names another.`);

const notAJournal = (path: string): UserError =>
  new UserError(`${path} is not a trueforge-bridge journal, and was left as it is. Set BRIDGE_STORE to another file.`);

/** Opens the journal at a SQLite path. Without `create`, a missing one is a UserError and nothing is made. */
export async function openJournal(location: string, { create }: { create: boolean }): Promise<Store> {
  const path = storePath(location);
  let db: Kysely<Tables> | undefined;
  try {
    // SQLite would settle for reading a write-protected file, and then never write to it.
    if (create) accessSync(ensurePrivateFile(path), constants.W_OK);
    else if (!statSync(path).isFile()) throw new Error('it is not a file');
    db = connect(realpathSync(path));
    const format = await formatOf(db);
    if (format === undefined) throw notAJournal(path);
    if (format === 0 && !create) throw noJournal(path);
    refuseNewerFormat(format);
    if (create) await sql`pragma journal_mode = wal`.execute(db);
    await sql`pragma synchronous = full`.execute(db);
    if (format < FORMAT_VERSION) await migrate(db);
    return storeOn(db);
  } catch (error) {
    await db?.destroy();
    if (error instanceof UserError) throw error;
    if ((error as NodeJS.ErrnoException).code === 'ENOENT') throw noJournal(path);
    if (sqliteCode(error) === 'SQLITE_NOTADB') throw notAJournal(path);
    if (isDamage(error)) throw new UserError(`${path} is damaged: ${messageOf(error)}. Restore it from a backup.`);
    throw cannotOpen(path, error);
  }
}

function storeOn(db: Kysely<Tables>): Store {
  const appender = new Appender(db);
  let appended = false;
  let closed: Promise<void> | undefined;

  async function close(): Promise<void> {
    await appender.drain();
    // Leaves the whole journal in the one file, ready to copy. If that fails, the rest is still safe in the WAL.
    if (appended) await sql`pragma wal_checkpoint(truncate)`.execute(db).catch(() => undefined);
    await db.destroy();
  }

  return {
    append(events) {
      if (closed) return Promise.reject(new Error('The journal is closed'));
      appended = true;
      return appender.append(events);
    },
    appendExclusively(decide) {
      appended = true;
      return appender.appendExclusively(decide);
    },
    commits: appender.commits,
    derived: <DerivedTables>() => db as unknown as Kysely<DerivedTables>,
    page: (filter, at) => readPage(db, filter, at),
    read: (filter = {}) => readEntries(db, filter),
    head: () => readHead(db),
    verify: (keptHead) => verifyChain(db, keptHead),
    close: () => (closed ??= close()),

    async loadSnapshot<State>(name: string): Promise<Snapshot<State> | undefined> {
      const row = await db
        .selectFrom('snapshots')
        .select(['seq', bytesOf(sql`state`).as('state')])
        .where('name', '=', name)
        .executeTakeFirst();
      // One that is ahead of the journal tells of entries that are no longer there.
      if (!row || row.seq > (await headSeq(db))) return undefined;
      const state = parseStored(Buffer.from(row.state));
      return state === undefined ? undefined : { seq: row.seq, state: state as State };
    },

    async saveSnapshot(name, { seq, state }) {
      const saved = { seq, state: JSON.stringify(state) };
      await db.transaction().execute((transaction) =>
        transaction
          .insertInto('snapshots')
          .values({ name, ...saved })
          .onConflict((conflict) => conflict.column('name').doUpdateSet(saved))
          .execute(),
      );
    },
  };
}
