import { setImmediate as endOfTick } from 'node:timers/promises';
import type { CompiledQuery, Kysely } from 'kysely';
import type { JournalEvent } from '../events.js';
import { entryHash, filterColumns, GENESIS_HASH } from './chain.js';
import { type EntryRow, FORMAT_VERSION, refuseNewerFormat, type Tables } from './schema.js';

/** Few enough that a statement for each size stays prepared, and far below any limit on parameters. */
const ROWS_PER_INSERT = 32;

/** `seq` and `hash` are filled in once the chain's head is locked. */
function unchainedRow(event: JournalEvent): EntryRow {
  const columns = filterColumns(event);
  // Found here, a bad event fails its own append and not the whole commit.
  if (Number.isNaN(columns.at) || typeof columns.session_id !== 'string') {
    throw new TypeError(`A journal event needs a time and a session, and this ${event.event} lacks one`);
  }
  return { seq: 0, version: FORMAT_VERSION, hash: '', body: JSON.stringify(event), ...columns };
}

/** Groups the appends of one tick into one transaction, so that they share one flush to disk. */
export class Appender {
  readonly #db: Kysely<Tables>;
  readonly #selectHead: CompiledQuery<Pick<EntryRow, 'seq' | 'version' | 'hash'>>;
  readonly #insertBySize: CompiledQuery[] = [];
  #gathering: { rows: EntryRow[]; committed: Promise<void> } | undefined;
  #settled: Promise<unknown> = Promise.resolve();

  constructor(db: Kysely<Tables>) {
    this.#db = db;
    this.#selectHead = db
      .selectFrom('entries')
      .select(['seq', 'version', 'hash'])
      .orderBy('seq', 'desc')
      .limit(1)
      .compile();
  }

  async append(events: readonly JournalEvent[]): Promise<void> {
    if (events.length === 0) return;
    const rows = events.map(unchainedRow);
    const group = (this.#gathering ??= this.#nextGroup());
    for (const row of rows) group.rows.push(row);
    await group.committed;
  }

  /** Resolves once every append made so far has succeeded or failed. */
  async drain(): Promise<void> {
    await this.#settled;
  }

  #nextGroup(): { rows: EntryRow[]; committed: Promise<void> } {
    const rows: EntryRow[] = [];
    const committed = Promise.all([this.#settled, endOfTick()]).then(() => {
      this.#gathering = undefined;
      return this.#commit(rows);
    });
    this.#settled = committed.catch(() => undefined);
    return { rows, committed };
  }

  /** The head is read anew each time, because another process may have appended. */
  #commit(rows: EntryRow[]): Promise<void> {
    return this.#db.transaction().execute(async (transaction) => {
      const [head] = (await transaction.executeQuery(this.#selectHead)).rows;
      if (head) refuseNewerFormat(head.version);
      let { seq, hash } = head ?? { seq: 0, hash: GENESIS_HASH };
      for (const row of rows) {
        row.seq = ++seq;
        row.hash = hash = entryHash(hash, seq, row.version, row.body);
      }
      for (let start = 0; start < rows.length; start += ROWS_PER_INSERT) {
        await transaction.executeQuery(this.#insert(rows.slice(start, start + ROWS_PER_INSERT)));
      }
    });
  }

  /** Compiles once for each number of rows. Every row has the same keys in the same order, which is the columns'. */
  #insert(rows: EntryRow[]): CompiledQuery {
    const compiled = (this.#insertBySize[rows.length] ??= this.#db.insertInto('entries').values(rows).compile());
    const parameters: unknown[] = [];
    for (const row of rows) parameters.push(...(Object.values(row) as unknown[]));
    return { ...compiled, parameters };
  }
}
