import { open, rm } from 'node:fs/promises';
import { Command } from 'commander';
import { messageOf, UserError } from '../util/errors.js';
import type { Store } from '../journal/store/open.js';
import { printable } from '../util/printable.js';
import { printLine } from './terminal/output.js';
import { checkpointsOf, withStore } from './access/store.js';

/** It never replaces a file, which might be the only good backup, and leaves none that is not whole. */
async function writeNew(path: string, batches: AsyncIterable<string[]>): Promise<void> {
  const cannotWrite = (error: unknown): never => {
    const exists = (error as NodeJS.ErrnoException).code === 'EEXIST';
    throw new UserError(`Cannot write ${path}: ${exists ? 'it exists' : messageOf(error)}. Name another file.`);
  };
  const file = await open(path, 'wx', 0o600).catch(cannotWrite);
  try {
    for await (const lines of batches)
      await file.writeFile(lines.map((line) => `${line}\n`).join('')).catch(cannotWrite);
    await file.sync().catch(cannotWrite);
  } catch (error) {
    await rm(path, { force: true });
    throw error;
  } finally {
    await file.close();
  }
}

async function exportJournal(store: Store, path: string): Promise<void> {
  // A backup may be read-only, and is then exported as it is.
  await checkpointsOf(store, { create: false })
    .signIfSound()
    .catch(() => undefined);
  if (path !== '-') return writeNew(path, store.export());
  for await (const lines of store.export()) if (lines.length > 0) await printLine(lines.map(printable).join('\n'));
}

export const command = new Command('export')
  .description('Write the whole journal as JSON lines, for a backup or a move to another store')
  .argument('[file]', 'a new file, or - for standard output', '-')
  .action((path: string) => withStore((store) => exportJournal(store, path)));
