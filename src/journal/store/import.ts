import { hash } from 'node:crypto';
import { UserError } from '../../util/errors.js';
import type { Position } from '../retention-events.js';
import type { Backend } from './backend.js';
import { readCut, writeCut, writeStates } from './carried.js';
import { ExportFile } from './export-file.js';
import { hashAt } from './reader.js';
import { LATER_RECORD, saveSnapshot } from './snapshots.js';
import { Writer } from './writer.js';

export interface Imported {
  /** The number and the hash of the file's last entry. */
  readonly entries: number;
  readonly head: string;
  /** How many of its entries the store did not have. */
  readonly added: number;
}

/** Adds the entries of an export that a store lacks, all or none. What the two have in common must be the same chain. */
export async function importLines(backend: Backend, name: string, batches: AsyncIterable<string[]>): Promise<Imported> {
  await backend.upgrade();
  return backend.bulkLoad(async (transaction) => {
    const writer = new Writer(backend.db);
    const file = new ExportFile(name);
    const had = await writer.tip(transaction);
    const archivedSeq = (await readCut(backend, transaction))?.through.seq ?? 0;
    const refuse = (cause: string): UserError => new UserError(`${cause} Set BRIDGE_STORE to a new store.`);
    const refuseOtherChain = async ({ seq, hash: expected }: Position): Promise<void> => {
      if (seq <= archivedSeq && archivedSeq > 0) throw refuse(`${backend.name} has archived the entries of ${name}.`);
      if ((await hashAt(transaction, seq)) !== expected)
        throw refuse(`${backend.name} holds other entries than ${name}.`);
    };
    // An export of an archived store stands alone. An archive needs all that came before it.
    const standsAlone = (): boolean => had.seq === 0 && file.after.seq > 0 && !file.isArchive;

    let added = 0;
    for await (const lines of batches) {
      const rows = lines.flatMap((line) => file.take(line) ?? []);
      if (file.after.seq > had.seq && !standsAlone()) {
        const gap = `${name} goes on from entry ${file.after.seq}, and ${backend.name} has ${had.seq}.`;
        throw new UserError(`${gap} Import the archives before it first, oldest first.`);
      }
      const joint = [file.after, ...rows].find(({ seq }) => seq === had.seq);
      if (joint) await refuseOtherChain(joint);
      const news = rows.filter(({ seq }) => seq > had.seq);
      await writer.insert(transaction, news);
      added += news.length;
      const states = file.states.splice(0);
      if (standsAlone()) await writeStates(transaction, file.after.seq, states);
    }
    const cursors = file.finish();
    await refuseOtherChain(file.tip);
    if (standsAlone()) await writeCut(transaction, { through: file.after, deleted: file.after });
    const records = file.laterRecords.map((state) => ({
      name: LATER_RECORD + hash('sha256', JSON.stringify(state.entries)),
      seq: 0,
      state,
    }));
    if (added > 0) for (const snapshot of [...cursors, ...records]) await saveSnapshot(transaction, snapshot);
    return { entries: file.tip.seq, head: file.tip.hash, added };
  });
}
