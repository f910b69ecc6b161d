import { setImmediate as nextTick } from 'node:timers/promises';
import { type CompiledQuery, type Kysely, type SelectQueryBuilder, sql } from 'kysely';
import { UserError } from '../../util/errors.js';
import type { Entry, EntryFilter, JournalReader, Page, PageRequest } from '../journal.js';
import type { Backend } from './backend.js';
import { GENESIS_HASH } from './chain.js';
import { LARGE_BYTES, partsOf, SMALL_RECORD, withLargeRows } from './large-rows.js';
import { type EntryQuery, type Plan, planOf } from './plan.js';
import type { Tables } from './schema.js';
import { hashIn, RECORD, type StoredEntry, toEntry } from './stored.js';
import { NO_END, type Range, rangeOf } from './time-range.js';

export const BATCH_SIZE = 250;
/** A page that has taken this long, or grown this large, is returned as it is. */
const PAGE_MS = 40;
const PAGE_BYTES = 2 ** 21;

type Order = 'asc' | 'desc';

export async function hashAt(db: Kysely<Tables>, seq: number): Promise<string | undefined> {
  if (seq === 0) return GENESIS_HASH;
  const row = await db.selectFrom('entries').select(['version', 'hash']).where('seq', '=', seq).executeTakeFirst();
  return row && hashIn(row);
}

/** Reads in short queries. No cursor stays open between them, so a slow consumer holds up neither appends nor checkpoints. */
export class Reader implements JournalReader {
  readonly #all: EntryQuery;
  readonly #whole: SelectQueryBuilder<Tables, 'entries', StoredEntry>;
  #selectHeadSeq: CompiledQuery<{ seq: number | null }> | undefined;

  constructor(
    private readonly backend: Backend,
    private readonly db: Kysely<Tables> = backend.db,
  ) {
    const entries = db.selectFrom('entries').select(['seq', 'version']);
    this.#all = entries.select([backend.text(SMALL_RECORD).as('record'), LARGE_BYTES.as('large')]);
    this.#whole = entries.select(backend.text(RECORD).as('record'));
  }

  async headSeq(): Promise<number> {
    this.#selectHeadSeq ??= sql<{ seq: number | null }>`select max(seq) as seq from entries`.compile(this.db);
    return (await this.db.executeQuery(this.#selectHeadSeq)).rows[0]?.seq ?? 0;
  }

  async head(): Promise<Entry | undefined> {
    const row = await this.#whole.orderBy('seq', 'desc').limit(1).executeTakeFirst();
    return row && toEntry(row);
  }

  async *read(filter: EntryFilter = {}): AsyncGenerator<Entry> {
    for await (const { rows } of this.batches(filter)) for (const row of rows) yield toEntry(row);
  }

  async *readBatches(filter: EntryFilter): AsyncGenerator<Entry[]> {
    for await (const { rows } of this.batches(filter)) if (rows.length > 0) yield rows.map(toEntry);
  }

  async page(filter: EntryFilter, at: PageRequest): Promise<Page> {
    const { limit, where, beforeSeq = filter.beforeSeq } = at;
    const deadline = performance.now() + PAGE_MS;
    const entries: Entry[] = [];
    let bytes = 0;
    for await (const { rows, next } of this.batches({ ...filter, beforeSeq }, 'desc', where ? BATCH_SIZE : limit + 1)) {
      for (const row of rows) {
        const entry = toEntry(row);
        if (where && !where(entry.event)) continue;
        if (entries.length === limit) return { entries, next: row.seq + 1 };
        entries.push(entry);
        bytes += Buffer.byteLength(row.record);
      }
      const isFull = entries.length === limit || bytes >= PAGE_BYTES || performance.now() > deadline;
      if (next !== undefined && isFull) return { entries, next };
    }
    return { entries };
  }

  /** Goes up to about where the journal ended when it began. `next` is the last number covered, unless that was all. */
  async *batches(
    filter: EntryFilter,
    order: Order = 'asc',
    size = BATCH_SIZE,
  ): AsyncGenerator<{ rows: StoredEntry[]; next?: number }> {
    if (filter.events?.length === 0) return;
    try {
      const plan = planOf(this.#all, filter, this.backend.like);
      const left = await rangeOf(this.db, filter);
      if (plan.stride) left.before = Math.min(left.before, (await this.headSeq()) + 1);
      while (left.before - left.after > 1) {
        const { after, before } = await this.#nextStretch(plan, left, order);
        const within = plan.query.where('seq', '>', after).where('seq', '<', before);
        const rows = await within.orderBy('seq', order).limit(size).execute();
        const covered = rows[size - 1]?.seq ?? (order === 'asc' ? before - 1 : after + 1);
        left[order === 'asc' ? 'after' : 'before'] = covered;
        if (rows.length === size && left.before === NO_END) left.before = (await this.headSeq()) + 1;
        const parts = partsOf(rows);
        for (const part of parts) {
          const whole = await withLargeRows(part, (seqs) => this.#whole.where('seq', 'in', seqs).execute());
          const next = part !== parts.at(-1) ? part.at(-1)!.seq : left.before - left.after > 1 ? covered : undefined;
          yield { rows: whole.filter(plan.accepts), next };
          // Lets other work run, and lets libsql free the batch's native memory.
          if (next !== undefined) await nextTick();
        }
      }
    } catch (error) {
      if (!this.backend.isDamage(error)) throw error;
      throw new UserError(`The journal's file is damaged. Run "trueforge-bridge verify".`, { cause: error });
    }
  }

  /** The near part of a range, in which a query has at most a stride of rows to go through for each key. */
  async #nextStretch({ index, stride }: Plan, { after, before }: Range, order: Order): Promise<Range> {
    if (stride === undefined || before - after <= stride) return { after, before };
    const edges = index ? [] : [order === 'asc' ? after + stride : before - stride];
    for (const key of index?.keys ?? []) {
      const edge = await this.db
        .selectFrom('entries')
        .select('seq')
        .where(index!.column, '=', key)
        .where('seq', '>', after)
        .where('seq', '<', before)
        .orderBy('seq', order)
        .limit(1)
        .offset(stride)
        .executeTakeFirst();
      if (edge) edges.push(edge.seq);
    }
    return order === 'asc'
      ? { after, before: Math.min(before, ...edges) }
      : { after: Math.max(after, ...edges), before };
  }
}
