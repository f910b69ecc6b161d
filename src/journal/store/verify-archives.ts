import { UserError } from '../../util/errors.js';
import type { Archive, Position } from '../retention-events.js';
import { readCut } from './carried.js';
import { ExportFile } from './export-file.js';
import type { Store } from './open.js';
import { hashAt } from './reader.js';
import type { ChainFault, Inspect } from './verify.js';

export interface ArchiveLines {
  readonly name: string;
  readonly batches: AsyncIterable<string[]>;
}

interface Checked {
  readonly name: string;
  readonly file: ExportFile;
}

const isSame = (one: Position, other: Position): boolean => one.seq === other.seq && one.hash === other.hash;

async function checked({ name, batches }: ArchiveLines, inspect: Inspect): Promise<Checked> {
  const file = new ExportFile(name, ({ seq, hash }, event) => {
    const fault = inspect({ seq, hash, event });
    if (fault) throw new UserError(`${name}: ${fault.message}`);
  });
  for await (const lines of batches) for (const line of lines) file.take(line);
  file.finish();
  if (!file.isArchive) throw new UserError(`${name} is an export, and no archive. Check it with --file.`);
  return { name, file };
}

/** Checks archives, given in any order: each is whole, each joins the one before it, and the last joins the store. */
export async function faultInArchives(
  store: Store,
  archives: readonly (() => Promise<ArchiveLines>)[],
  inspector: () => Inspect,
): Promise<ChainFault | undefined> {
  const files: Checked[] = [];
  for (const open of archives) {
    const lines = await open();
    try {
      files.push(await checked(lines, inspector()));
    } catch (error) {
      if (!(error instanceof UserError)) throw error;
      return { kind: 'altered', message: error.message };
    }
  }
  files.sort((one, other) => one.file.after.seq - other.file.after.seq);
  const records = files.flatMap(({ file }) => file.archives);
  for await (const { event } of store.read({ events: ['archive'] })) records.push(event as Archive);
  const { backend } = store.rewriting;
  const cut = await readCut(backend);

  for (const [index, { name, file }] of files.entries()) {
    const { after, tip, check } = file;
    const next = files[index + 1] ?? { name: 'the store', file: { after: cut?.through ?? tip } };
    if (tip.seq < next.file.after.seq) {
      const message = `Entries ${tip.seq + 1} to ${next.file.after.seq}, between ${name} and ${next.name}, are in none of the files.`;
      return { kind: 'missing', seq: tip.seq + 1, message };
    }
    const record = records.find((archive) => isSame(archive.after, after) && isSame(archive.through, tip));
    // A store into which the archives were imported again still has the entries themselves.
    const isInStore = index === files.length - 1 && (await hashAt(backend.db, tip.seq)) === tip.hash;
    if (!record || !(isSame(tip, next.file.after) || isInStore)) {
      const message = `${name} does not join ${next.name}: it is of another journal, is given twice, or was left by an archive that did not finish.`;
      return { kind: 'altered', message };
    }
    if (record.erased_hash !== check.erasedHash) {
      return { kind: 'altered', message: `The erased entries of ${name} are not as they were archived.` };
    }
  }
  return undefined;
}
