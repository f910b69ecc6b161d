import { setImmediate as endOfTick } from 'node:timers/promises';
import type { CompiledQuery, Kysely } from 'kysely';
import { Subject } from 'rxjs';
import type { JournalEvent } from '../events.js';
import type { Entry, JournalReader } from '../journal.js';
import { entryHash, filterColumns, GENESIS_HASH } from './chain.js';
import { readEntries, readHead } from './reader.js';
import { type EntryRow, FORMAT_VERSION, refuseNewerFormat, type Tables } from './schema.js';

/** Few enough that a statement for each size stays prepared, and far below any limit on parameters. */
const ROWS_PER_INSERT = 32;

/** `seq` and `hash` are filled in once the chain's head is locked. */
function unchainedRow(event: JournalEvent): EntryRow {
  const columns = filterColumns(event);
  // Found here, a bad event fails its own append and not the whole commit.
  if (Number.isNaN(columns.at)) throw new TypeError(`A journal event needs a time, and this ${event.event} lacks one`);
  return { seq: 0, version: FORMAT_VERSION, hash: '', body: JSON.stringify(event), ...columns };
}

interface Group {
  readonly events: JournalEvent[];
  readonly rows: EntryRow[];
}

/** Groups the appends of one tick into one transaction, so that they share one flush to disk. */
export class Appender {
  readonly commits = new Subject<readonly Entry[]>();
  readonly #db: Kysely<Tables>;
  readonly #selectHead: CompiledQuery<Pick<EntryRow, 'seq' | 'version' | 'hash'>>;
  readonly #insertBySize: CompiledQuery[] = [];
  #gathering: (Group & { committed: Promise<void> }) | undefined;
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
    for (const event of events) group.events.push(event);
    await group.committed;
  }

  appendExclusively(decide: (reader: JournalReader) => Promise<readonly JournalEvent[]>): Promise<void> {
    const committed = this.#settled.then(() =>
      this.#commit(async (transaction) => {
        const reader: JournalReader = {
          read: (filter = {}) => readEntries(transaction, filter),
          head: () => readHead(transaction),
        };
        const events = [...(await decide(reader))];
        return { events, rows: events.map(unchainedRow) };
      }),
    );
    this.#settled = committed.catch(() => undefined);
    return committed;
  }

  /** Resolves once every append made so far has succeeded or failed. */
  async drain(): Promise<void> {
    await this.#settled;
  }

  #nextGroup(): Group & { committed: Promise<void> } {
    const group: Group = { events: [], rows: [] };
    const committed = Promise.all([this.#settled, endOfTick()]).then(() => {
      this.#gathering = undefined;
      return this.#commit(() => group);
    });
    this.#settled = committed.catch(() => undefined);
    return { ...group, committed };
  }

  /** The head is read anew each time, because another process may have appended. */
  async #commit(prepare: (transaction: Kysely<Tables>) => Group | Promise<Group>): Promise<void> {
    const entries = await this.#db.transaction().execute(async (transaction) => {
      const { events, rows } = await prepare(transaction);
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
      return rows.map(({ seq, hash }, index) => ({ seq, hash, event: events[index]! }));
    });
    if (entries.length > 0) this.commits.next(entries);
  }

  /** Compiles once for each number of rows. Every row has the same keys in the same order, which is the columns'. */
  #insert(rows: EntryRow[]): CompiledQuery {
    const compiled = (this.#insertBySize[rows.length] ??= this.#db.insertInto('entries').values(rows).compile());
    const parameters: unknown[] = [];
    for (const row of rows) parameters.push(...(Object.values(row) as unknown[]));
    return { ...compiled, parameters };
  }
}
