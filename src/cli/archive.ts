import { Command } from 'commander';
import { archive, type Archived } from '../service/retention/archive.js';
import { signingKey } from '../service/settings/signing-key.js';
import { UserError } from '../util/errors.js';
import { stamp, withStore } from './access/store.js';
import { compactOption } from './options/compact-option.js';
import { parseTime } from './options/time-option.js';
import { printJson, say } from './terminal/output.js';
import { withProgress } from './terminal/progress.js';

interface Options {
  readonly before: Date;
  readonly compact?: boolean;
  readonly json?: boolean;
}

function summary({ file, first, last, head, unsent, shrunk }: Archived, before: Date): string[] {
  if (!file) return [`No entry in the store is older than ${before.toISOString()}, so no file was written.`];
  return [
    `Moved entries ${first} to ${last} to ${file}.`,
    `Its head: ${head}`,
    ...unsent.map((job) => `The job ${job} had not sent all of them. It goes on from entry ${last! + 1}.`),
    ...(shrunk ? [] : ['New entries will reuse their space. To give it back now, run this again with --compact.']),
  ];
}

async function run(file: string, { before, compact = false, json }: Options): Promise<void> {
  if (file === '-') throw new UserError('Name a file. An archive must be on disk before its entries leave the store.');
  const archived = await withStore((store) => {
    const how = { before, compact, fileFor: () => file, by: stamp().by, signer: signingKey({ create: true }) };
    return withProgress((onProgress) => archive(store, { ...how, onProgress }));
  });
  if (json) await printJson(archived);
  else await say(...summary(archived, before));
}

export const command = new Command('archive')
  .description('Move old journal entries to a file, which "verify" can still check')
  .argument('<file>', 'a new file')
  .requiredOption(
    '--before <time>',
    'move entries from before this ISO time or UTC day, or older than this, such as 90d',
    (text) => parseTime(text, 'start'),
  )
  .addOption(compactOption())
  .option('--json', 'print the result as JSON')
  .action(run);
