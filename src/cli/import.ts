import { Command } from 'commander';
import { UserError } from '../util/errors.js';
import { rebuildViews } from '../journal/rebuild.js';
import { DAEMON_LEASE } from '../journal/store/open.js';
import { printJson, printLine } from './terminal/output.js';
import { SAVED_VIEWS } from '../service/saved-views.js';
import { linesOfExport } from './access/export-lines.js';
import { withStore } from './access/store.js';

async function importJournal(path: string, { json }: { json?: boolean }): Promise<void> {
  const { name, batches } = await linesOfExport(path);
  await withStore(async (store) => {
    if (!(await store.lease(DAEMON_LEASE))) throw new UserError(`A daemon is running on ${store.name}. Stop it first.`);
    const imported = await store.import(name, batches);
    await rebuildViews(store, SAVED_VIEWS);
    const { entries, added, head } = imported;
    if (json) await printJson(imported);
    else await printLine(`Entries in the export: ${entries}. New to the store: ${added}.\nIts head: ${head}`);
  }, true);
}

export const command = new Command('import')
  .description('Check an export and add it to the store, whole or not at all')
  .argument('<file>', 'what export wrote, or - for standard input')
  .option('--json', 'one JSON object')
  .action(importJournal);
