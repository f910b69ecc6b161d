import { caughtUpFindings } from '../../insights/findings/store/catch-up.js';
import { dropFindingsThrough } from '../../insights/findings/store/forget.js';
import type { Actor } from '../../journal/control-events.js';
import { CURSOR } from '../../journal/journal.js';
import type { Signer } from '../../journal/signing/signer.js';
import { archiveOf, deleteArchived, dropUnusedStates, lastSeqBefore } from '../../journal/store/archive-entries.js';
import { writeCut } from '../../journal/store/carried.js';
import { GENESIS } from '../../journal/store/chain.js';
import type { Store } from '../../journal/store/open.js';
import { carriedHash, Rewriter } from '../../journal/store/rewriter.js';
import { loadAll } from '../../journal/store/snapshots.js';
import { writeNewFile } from '../../util/new-file.js';
import { carryOver } from './carry-over.js';
import { type OnProgress, reclaimSpace, renewViews } from './clean-up.js';

export interface ArchiveOptions {
  readonly before: Date;
  /** Gives the path of a new file for the entries with these numbers. */
  readonly fileFor: (first: number, last: number) => string | Promise<string>;
  readonly by: Actor;
  readonly signer: Signer | undefined;
  readonly compact: boolean;
  readonly onProgress: OnProgress;
}

export interface Archived {
  readonly entries: number;
  /** These are absent if nothing was old enough. `head` is the hash of entry `last`. */
  readonly file?: string;
  readonly first?: number;
  readonly last?: number;
  readonly head?: string;
  /** The jobs that had not yet sent all of those entries on, and now never will. */
  readonly unsent: readonly string[];
  /** Whether the space that they took has been given back to the system. */
  readonly shrunk: boolean;
}

/** Cursors go by entry. The webhook's are in their states, and one of them counts incidents. */
async function consumersBehind({ store, backend }: Rewriter, afterSeq: number, lastSeq: number): Promise<string[]> {
  const behind: string[] = [];
  for (const { name, seq, state } of await loadAll(backend, CURSOR)) {
    if (seq > 0 && seq < lastSeq) behind.push(name.slice(CURSOR.length));
    if (!name.startsWith(`${CURSOR}webhook-holds`)) continue;
    const { startSeq, cursor } = state as { startSeq: number; cursor: number };
    const unsent = {
      decision: 'hold',
      afterSeq: Math.max(afterSeq, startSeq, cursor),
      beforeSeq: lastSeq + 1,
    } as const;
    if ((await store.page(unsent, { limit: 1 })).entries.length > 0) behind.push(name.slice(CURSOR.length));
  }
  return behind;
}

async function* counting(lines: AsyncIterable<string[]>, onBatch: () => void): AsyncGenerator<string[]> {
  for await (const batch of lines) {
    yield batch;
    onBatch();
  }
}

/**
 * Moves old entries to a file. The file is on disk first, then one transaction records the move, and only then is
 * anything deleted. Whatever a kill leaves undone after that is done by the next run.
 */
export function archive(store: Store, options: ArchiveOptions): Promise<Archived> {
  const { before, by, signer, compact, onProgress } = options;
  const onDeleted = (done: number, all: number): void => onProgress('Deleting', done, all);
  return Rewriter.run(store, signer, async (rewriter) => {
    const { backend } = rewriter;
    const cut = await deleteArchived(rewriter, onDeleted);
    const after = cut?.through ?? GENESIS;
    const lastSeq = await lastSeqBefore(backend, before);
    const shrink = async (): Promise<boolean> => (await reclaimSpace(rewriter, { wipe: false, compact })).shrunk;
    if (lastSeq <= after.seq)
      return { entries: 0, unsent: [], shrunk: (await backend.reclaim({ wipe: false, compact })).shrunk };
    if (cut) await rewriter.checkCarried(cut);

    const file = await options.fileFor(after.seq + 1, lastSeq);
    const { check, lines } = await archiveOf(rewriter, after, lastSeq);
    const onWritten = (): void => onProgress('Writing', check.tip.seq - after.seq, lastSeq - after.seq);
    await writeNewFile(file, counting(lines, onWritten));
    const { seq, hash, latest_at } = check.tip;
    const through = { seq, hash, latest_at };

    const findings = await caughtUpFindings(store, (done, all) => onProgress('Deriving findings', done, all));
    await dropUnusedStates(rewriter, after.seq);
    await carryOver(rewriter, { afterSeq: after.seq, lastSeq: seq }, onProgress);
    const next = { through, deleted: after };
    const record = {
      ...({ event: 'archive', at: new Date().toISOString(), by, before: before.toISOString() } as const),
      ...{ after: { seq: after.seq, hash: after.hash }, through: { seq, hash }, erased_hash: check.erasedHash },
      carried: { seq, hash: await carriedHash(backend, next) },
    };
    await rewriter.commit(record, (transaction) => writeCut(transaction, next));

    await renewViews(rewriter, onProgress);
    const unsent = await consumersBehind(rewriter, after.seq, seq);
    await deleteArchived(rewriter, onDeleted);
    await dropFindingsThrough(findings.db, seq);
    onProgress('Giving back space', 0, 1);
    return {
      entries: seq - after.seq,
      file,
      first: after.seq + 1,
      last: seq,
      head: hash,
      unsent,
      shrunk: await shrink(),
    };
  });
}
