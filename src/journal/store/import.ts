import { UserError } from '../../util/errors.js';
import type { Backend } from './backend.js';
import { ExportFile } from './export-file.js';
import { hashAt } from './reader.js';
import { saveSnapshot } from './snapshots.js';
import { Writer } from './writer.js';

export interface Imported {
  /** How many entries the file has, and the hash of the last. */
  readonly entries: number;
  readonly head: string;
  /** How many of them the store did not have. */
  readonly added: number;
}

/** Adds the entries of an export that a store lacks, all or none. What the two have in common must be the same chain. */
export function importLines(backend: Backend, name: string, batches: AsyncIterable<string[]>): Promise<Imported> {
  return backend.bulkLoad(async (transaction) => {
    const writer = new Writer(backend.db);
    const file = new ExportFile(name);
    const had = await writer.tip(transaction);
    const refuseOtherChain = async ({ seq, hash }: { seq: number; hash: string }): Promise<void> => {
      if ((await hashAt(transaction, seq)) === hash) return;
      throw new UserError(`${backend.name} holds other entries than ${name}. Set BRIDGE_STORE to a new store.`);
    };

    for await (const lines of batches) {
      const rows = lines.flatMap((line) => file.take(line) ?? []);
      const joint = rows.find(({ seq }) => seq === had.seq);
      if (joint) await refuseOtherChain(joint);
      await writer.insert(
        transaction,
        rows.filter(({ seq }) => seq > had.seq),
      );
    }
    const cursors = file.finish();
    await refuseOtherChain(file.tip);
    const added = Math.max(0, file.tip.seq - had.seq);
    if (added > 0) for (const cursor of cursors) await saveSnapshot(transaction, cursor);
    return { entries: file.tip.seq, head: file.tip.hash, added };
  });
}
