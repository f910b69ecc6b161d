import { Command } from 'commander';
import type { Store } from '../journal/store/open.js';
import { writeNewFile } from '../util/new-file.js';
import { printable } from '../util/printable.js';
import { printLine } from './terminal/output.js';
import { checkpointsOf, withStore } from './access/store.js';

async function exportJournal(store: Store, path: string): Promise<void> {
  // A backup may be read-only, and is then exported as it is.
  await checkpointsOf(store, { create: false })
    .signIfSound()
    .catch(() => undefined);
  if (path !== '-') return writeNewFile(path, store.export());
  for await (const lines of store.export()) if (lines.length > 0) await printLine(lines.map(printable).join('\n'));
}

export const command = new Command('export')
  .description('Write the whole journal as JSON lines, for a backup or a move to another store')
  .argument('[file]', 'a new file, or - for standard output', '-')
  .action((path: string) => withStore((store) => exportJournal(store, path)));
