import type { Kysely } from 'kysely';
import { UserError } from '../../util/errors.js';
import type { Backend } from './backend.js';
import { FORMAT_VERSION, type KeyType, migrationsAfter, refuseNewerFormat, type Tables } from './schema.js';

export interface Database {
  readonly db: Kysely<Tables>;
  readonly name: string;
  readonly keyType: KeyType;
  /** The tables that stand where the journal would go. */
  tables(db: Kysely<Tables>): Promise<string[]>;
}

/** The store is missing or empty, which is no damage. */
export class NoJournal extends UserError {}

/** Something is there, and it cannot be read as a journal. */
export class UnreadableJournal extends UserError {}

export const noJournal = (name: string): UserError =>
  new NoJournal(
    `There is no journal at ${name}. Run "trueforge-bridge serve" to start one, or set BRIDGE_STORE to an existing one.`,
  );

export const notAJournal = (name: string): UserError =>
  new UnreadableJournal(
    `${name} is not a trueforge-bridge journal, and was left as it is. Set BRIDGE_STORE to another store.`,
  );

/** The store's format, which is 0 while it is empty. Somebody else's database, or a newer format, is refused. */
export async function formatOf(database: Database, db = database.db): Promise<number> {
  const tables = await database.tables(db);
  if (tables.length === 0) return 0;
  const newest =
    tables.includes('bridge_format') &&
    (await db.selectFrom('bridge_format').select('version').orderBy('version', 'desc').executeTakeFirst());
  if (!newest) throw notAJournal(database.name);
  refuseNewerFormat(newest.version);
  return newest.version;
}

/** The format is read again under the write lock, so processes that start together migrate once. */
async function migrate(database: Database): Promise<void> {
  await database.db.transaction().execute(async (transaction) => {
    let version = await formatOf(database, transaction);
    for (const step of migrationsAfter(version)) {
      await step(transaction, database.keyType);
      await transaction.insertInto('bridge_format').values({ version: ++version }).execute();
    }
  });
}

export type Upgradable = Pick<Backend, 'format' | 'upgrade'>;

/** A store is migrated only to be written, so a backup of an older format can be read where it lies. */
export function upgradable(database: Database, format: number): Upgradable {
  return {
    format: () => format,
    async upgrade() {
      if (format < FORMAT_VERSION) await migrate(database);
      format = FORMAT_VERSION;
    },
  };
}
