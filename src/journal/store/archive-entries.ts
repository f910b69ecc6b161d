import { sql } from 'kysely';
import { loadFold } from '../fold.js';
import { PublicKeys, publicKeysFold } from '../signing/public-keys.js';
import type { Backend } from './backend.js';
import { CUT, type Cut, readCut, STAYING, writeCut } from './carried.js';
import { ChainCheck } from './chain-check.js';
import type { Tip } from './chain.js';
import { entryLines, firstLine, laterRecordLines, lastLine } from './export.js';
import { Reader } from './reader.js';
import type { Rewriter } from './rewriter.js';
import { hashIn } from './stored.js';
import { rangeOf } from './time-range.js';

const DELETED_PER_STEP = 2000;

/** The last entry that, with all before it, is older than `time`. */
export async function lastSeqBefore(backend: Backend, time: Date): Promise<number> {
  const headSeq = await new Reader(backend).headSeq();
  const { after } = await rangeOf(backend.db, { since: time });
  const later = backend.db.selectFrom('entries').select('seq').where('latest_at', '>=', time.getTime());
  const first = await later.where('seq', '>', after).orderBy('seq').limit(1).executeTakeFirst();
  return Math.min(headSeq, (first?.seq ?? Infinity) - 1);
}

/**
 * The lines of an archive, which is an export of a stretch of the chain. Once they are through, `check` has its end.
 * A key counts from its own entry on, so the first line names only those that came before.
 */
export async function archiveOf(
  { store, backend }: Rewriter,
  after: Tip,
  lastSeq: number,
): Promise<{ check: ChainCheck; lines: AsyncIterable<string[]> }> {
  const earlier = new PublicKeys();
  for await (const { event } of store.read({ events: ['signing_key'], beforeSeq: after.seq + 1 })) earlier.see(event);
  const check = new ChainCheck(after, new PublicKeys(earlier.all));
  const { state: all } = await loadFold(store, publicKeysFold);

  async function* lines(): AsyncGenerator<string[]> {
    const { seq, hash, latest_at } = after;
    yield [firstLine({ after: { seq, hash, latest_at }, archive: { earlier_keys: earlier.all, public_keys: all } })];
    yield* entryLines(backend, check, lastSeq + 1);
    check.laterKeys = all;
    yield* laterRecordLines(backend, check);
    yield [lastLine(check, [])];
  }
  return { check, lines: lines() };
}

/** Deletes what the last archive has left to delete, oldest first, so that the rest is always a chain that verifies. */
export async function deleteArchived(
  rewriter: Rewriter,
  onProgress?: (done: number, all: number) => void,
): Promise<Cut | undefined> {
  let cut = await readCut(rewriter.backend);
  const start = cut?.deleted.seq ?? 0;
  while (cut && cut.deleted.seq < cut.through.seq) {
    const { through, deleted } = cut;
    const seq = Math.min(through.seq, deleted.seq + DELETED_PER_STEP);
    await rewriter.step(async (transaction) => {
      const last = transaction.selectFrom('entries').select(['version', 'hash', 'latest_at']).where('seq', '=', seq);
      const row = await last.executeTakeFirstOrThrow();
      const stretch = transaction.deleteFrom('entries').where('seq', '>', deleted.seq).where('seq', '<=', seq);
      await stretch.where('event', 'not in', STAYING).execute();
      await writeCut(transaction, (cut = { through, deleted: { seq, hash: hashIn(row), latest_at: row.latest_at } }));
    });
    onProgress?.(seq - start, through.seq - start);
  }
  if (cut) await dropUnusedStates(rewriter, cut.through.seq);
  return cut;
}

/** Drops the states that later ones have replaced, and those of an archive that was cut short before its record. */
export function dropUnusedStates(rewriter: Rewriter, cutSeq: number): Promise<void> {
  return rewriter.step((transaction) =>
    sql`delete from carried where name <> ${CUT} and (seq > ${cutSeq} or exists (select 1 from carried later
      where later.name = carried.name and later.seq > carried.seq and later.seq <= ${cutSeq}))`.execute(transaction),
  );
}
