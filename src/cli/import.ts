import { open } from 'node:fs/promises';
import type { Readable } from 'node:stream';
import { Command } from 'commander';
import { messageOf, UserError } from '../util/errors.js';
import { rebuildViews } from '../journal/rebuild.js';
import { DAEMON_LEASE } from '../journal/store/open.js';
import { lineBatches } from '../tools/recordings/lines.js';
import { printJson, printLine } from './terminal/output.js';
import { SAVED_VIEWS } from '../service/saved-views.js';
import { withStore } from './access/store.js';

async function bytesOf(path: string): Promise<Readable> {
  try {
    const file = await open(path);
    if (!(await file.stat()).isDirectory()) return file.createReadStream();
    await file.close();
    throw new Error('it is a folder');
  } catch (error) {
    throw new UserError(`Cannot read ${path}: ${messageOf(error)}. Name an export, or - for standard input.`);
  }
}

async function importJournal(path: string, { json }: { json?: boolean }): Promise<void> {
  const [name, bytes] = path === '-' ? ['Standard input', process.stdin] : [path, await bytesOf(path)];
  await withStore(async (store) => {
    if (!(await store.lease(DAEMON_LEASE))) throw new UserError(`A daemon is running on ${store.name}. Stop it first.`);
    const imported = await store.import(name, lineBatches(name, bytes));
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
