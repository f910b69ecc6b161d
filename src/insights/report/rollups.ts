import { setImmediate as nextTick } from 'node:timers/promises';
import type { Kysely } from 'kysely';
import type { Findings } from '../findings/store/findings.js';
import type { EntryFilter } from '../../journal/journal.js';
import type { Store } from '../../journal/store/open.js';
import type { Period } from './report.js';
import { addEntries, type SavedSums, type Sources, Sums } from './sums.js';

/** Few enough to read again where a period cuts through a block, and enough that a report reads few blocks. */
export const BLOCK_SIZE = 2000;
const BLOCKS_PER_QUERY = 25;

/** The name holds a version. Raise it when what is summed changes, waste included, and all is summed again. */
const TABLE = 'report_2_blocks';
/** It holds people's names, which no erasure would reach there. */
const FORMER_TABLE = 'report_1_blocks';

interface Tables {
  /** Times are epoch milliseconds, and `sums` is JSON. */
  [TABLE]: { last_seq: number; first_at: number; last_at: number; sums: string };
}

const blockUpTo = (lastSeq: number): EntryFilter => ({ afterSeq: lastSeq - BLOCK_SIZE, beforeSeq: lastSeq + 1 });

/**
 * The sums of each whole block of entries, saved beside the journal. A block changes only when all are cleared,
 * and any process may sum it. Blocks are cut by entry and not by hour, so the work at a period's ends is bounded.
 */
export class Rollups {
  private constructor(
    private readonly db: Kysely<Tables>,
    private readonly sources: Sources,
  ) {}

  static async open(store: Store, findings: Findings): Promise<Rollups> {
    return new Rollups(await Rollups.#tableIn(store), { journal: store, findings });
  }

  /** For when entries have been erased or archived. */
  static async clear(store: Store): Promise<void> {
    const db = await Rollups.#tableIn(store);
    await db.transaction().execute((transaction) => transaction.deleteFrom(TABLE).execute());
  }

  static async #tableIn(store: Store): Promise<Kysely<Tables>> {
    const db = store.derived<Tables>();
    await db.transaction().execute(async ({ schema }) => {
      await schema.dropTable(FORMER_TABLE).ifExists().execute();
      await schema
        .createTable(TABLE)
        .ifNotExists()
        .addColumn('last_seq', 'integer', (column) => column.primaryKey())
        .addColumn('first_at', 'bigint')
        .addColumn('last_at', 'bigint')
        .addColumn('sums', 'text')
        .execute();
    });
    return db;
  }

  /** Sums the blocks that are new and whose waste is known, and yields how many entries are done after each. */
  async *rollUp(): AsyncGenerator<{ done: number; all: number }> {
    const scoredSeq = await this.sources.findings.seq();
    for (let lastSeq = (await this.#summedSeq()) + BLOCK_SIZE; lastSeq <= scoredSeq; lastSeq += BLOCK_SIZE) {
      const sums = new Sums();
      await addEntries(sums, this.sources, blockUpTo(lastSeq));
      const [first_at, last_at] = sums.firstAt === Infinity ? [0, 0] : [sums.firstAt, sums.lastAt];
      const isNext = await this.db.transaction().execute(async (transaction) => {
        // They may have been cleared meanwhile, and must have no gap.
        if ((await this.#summedSeq(transaction)) < lastSeq - BLOCK_SIZE) return false;
        await transaction
          .insertInto(TABLE)
          .values({ last_seq: lastSeq, first_at, last_at, sums: JSON.stringify(sums) })
          .onConflict((conflict) => conflict.doNothing())
          .execute();
        return true;
      });
      if (!isNext) return;
      yield { done: lastSeq, all: scoredSeq };
      await nextTick();
    }
  }

  /** Exact to the millisecond: a block that is partly in the period is read again, as is all that follows the last. */
  async sumsOf(period: Period): Promise<Sums> {
    const [since, until] = [period.since.getTime(), period.until.getTime()];
    const isWanted = (at: string): boolean => since <= Date.parse(at) && Date.parse(at) <= until;
    const summedSeq = await this.#summedSeq();
    const touched = this.db
      .selectFrom(TABLE)
      .selectAll()
      .where('last_seq', '<=', summedSeq)
      .where('last_at', '>=', since)
      .where('first_at', '<=', until)
      .orderBy('last_seq')
      .limit(BLOCKS_PER_QUERY);

    const sums = new Sums();
    for (let doneSeq: number | undefined = 0; doneSeq !== undefined; await nextTick()) {
      const blocks: Tables[typeof TABLE][] = await touched.where('last_seq', '>', doneSeq).execute();
      for (const { last_seq: lastSeq, first_at, last_at, sums: saved } of blocks) {
        if (since <= first_at && last_at <= until) sums.addSaved(JSON.parse(saved) as SavedSums);
        else await addEntries(sums, this.sources, blockUpTo(lastSeq), isWanted);
      }
      doneSeq = blocks[BLOCKS_PER_QUERY - 1]?.last_seq;
    }
    await addEntries(sums, this.sources, { afterSeq: summedSeq }, isWanted);
    return sums;
  }

  async #summedSeq(db = this.db): Promise<number> {
    const last = await db.selectFrom(TABLE).select('last_seq').orderBy('last_seq', 'desc').limit(1).executeTakeFirst();
    return last?.last_seq ?? 0;
  }
}
