import { Command } from 'commander';
import { UserError } from '../util/errors.js';
import { rebuildViews } from '../journal/rebuild.js';
import { CURSOR } from '../journal/journal.js';
import { REWRITES } from '../journal/retention-events.js';
import { DAEMON_LEASE, type Store } from '../journal/store/open.js';
import { printJson, printLine } from './terminal/output.js';
import { SAVED_VIEWS } from '../service/saved-views.js';
import { linesOfExport } from './access/export-lines.js';
import { withStore } from './access/store.js';

const INCIDENT_FEED = `${CURSOR}webhook-incidents`;

/** Its cursor counts incidents, and fewer of those are found again once entries have been archived or erased. */
async function restartIncidentFeed(store: Store, startSeq: number): Promise<void> {
  const { entries } = await store.page({ events: REWRITES }, { limit: 1 });
  if (entries.length === 0 || !(await store.loadSnapshot(INCIDENT_FEED))) return;
  await store.saveSnapshot(INCIDENT_FEED, { seq: 0, state: { startSeq, cursor: 0 } });
}

async function importJournal(path: string, { json }: { json?: boolean }): Promise<void> {
  const { name, batches } = await linesOfExport(path);
  await withStore(async (store) => {
    if (!(await store.lease(DAEMON_LEASE))) throw new UserError(`A bridge is running on ${store.name}. Stop it first.`);
    const imported = await store.import(name, batches);
    await rebuildViews(store, SAVED_VIEWS);
    if (imported.added > 0) await restartIncidentFeed(store, imported.entries);
    const { entries, added, head } = imported;
    if (json) await printJson(imported);
    else await printLine(`Entries in the export: ${entries}. New to the store: ${added}.\nIts head: ${head}`);
  }, true);
}

export const command = new Command('import')
  .description('Restore the journal from an export. If the file fails its checks, nothing is added')
  .argument('<file>', 'what export wrote, or - for standard input')
  .option('--json', 'print the result as JSON')
  .action(importJournal);
