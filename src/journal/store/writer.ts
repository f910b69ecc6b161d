import type { CompiledQuery, Kysely } from 'kysely';
import { GENESIS, type Row, type Tip } from './chain.js';
import { refuseNewerFormat, type Tables } from './schema.js';
import { hashIn, toStored } from './stored.js';

/** Few enough that a statement for each size stays prepared, and far below any limit on parameters. */
const ROWS_PER_INSERT = 32;

/** The two statements of every commit, compiled once. */
export class Writer {
  readonly #selectTip: CompiledQuery<Tip & { version: number }>;
  readonly #insertBySize: CompiledQuery[] = [];

  constructor(private readonly db: Kysely<Tables>) {
    this.#selectTip = db
      .selectFrom('entries')
      .select(['seq', 'version', 'hash', 'latest_at'])
      .orderBy('seq', 'desc')
      .limit(1)
      .compile();
  }

  /** Read anew in each transaction, because another process may have appended. */
  async tip(transaction: Kysely<Tables>): Promise<Tip> {
    const [tip] = (await transaction.executeQuery(this.#selectTip)).rows;
    if (!tip) return GENESIS;
    refuseNewerFormat(tip.version);
    return { seq: tip.seq, hash: hashIn(tip), latest_at: tip.latest_at };
  }

  /** Every row has the same keys in the same order, which is then the columns'. */
  async insert(transaction: Kysely<Tables>, rows: readonly Row[]): Promise<void> {
    for (let start = 0; start < rows.length; start += ROWS_PER_INSERT) {
      const some = rows.slice(start, start + ROWS_PER_INSERT).map(toStored);
      const compiled = (this.#insertBySize[some.length] ??= this.db.insertInto('entries').values(some).compile());
      const parameters: unknown[] = [];
      for (const row of some) parameters.push(...(Object.values(row) as unknown[]));
      await transaction.executeQuery({ ...compiled, parameters });
    }
  }
}
