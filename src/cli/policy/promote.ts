import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Command } from 'commander';
import { messageOf, UserError } from '../../util/errors.js';
import { printJson, say } from '../terminal/output.js';
import { sopsDir, sopsOption } from '../options/sops-option.js';
import { shortPath } from '../terminal/text.js';

async function draftFrom(findingId: string): Promise<{ id: string; text: string }> {
  // The other policy commands need none of these.
  const { withStore } = await import('../access/store.js');
  const { findingsIn } = await import('../access/findings-access.js');
  const { incidentNamed } = await import('../../insights/findings/store/commands.js');
  const { draftSop } = await import('../../insights/findings/draft.js');
  return withStore(async (store) => draftSop(store, await incidentNamed(await findingsIn(store), findingId)));
}

async function promote(findingId: string, { sops, json }: { sops?: string; json?: boolean }): Promise<void> {
  const { id, text } = await draftFrom(findingId);
  const dir = sopsDir(sops) ?? '.intutic/sops';
  const file = shortPath(join(dir, `${id}.md`));
  try {
    mkdirSync(dir, { recursive: true });
    writeFileSync(file, text, { flag: 'wx' });
  } catch (error) {
    const exists = (error as NodeJS.ErrnoException).code === 'EEXIST';
    throw new UserError(
      exists ? `${file} exists already. Edit or remove it.` : `Cannot write ${file}: ${messageOf(error)}.`,
    );
  }
  const backtest = `trueforge-bridge policy backtest${sops === undefined ? '' : ` --sops ${sops}`} --enforce ${id}`;
  await (json
    ? printJson({ id, file })
    : say(`Wrote ${file}, a draft that enforces nothing. Try it with:`, `  ${backtest}`));
}

export const command = new Command('promote')
  .description('Write a draft rule file from a finding')
  .argument('<finding>', 'the id of a finding or incident in the store')
  .addOption(sopsOption())
  .option('--json', 'print the result as JSON')
  .action(promote);
