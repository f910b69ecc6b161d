import { Command } from 'commander';
import { coverage } from '../service/features/coverage.js';
import { pauses } from '../service/features/pauses.js';
import { runSettings } from '../service/settings/run-settings.js';
import { serve } from '../service/serve.js';
import { sopsDir, sopsOption } from './options/sops-option.js';

async function run({ local = false, sops }: { local?: boolean; sops?: string }): Promise<void> {
  const settings = runSettings(local);
  await serve(settings, sopsDir(sops), { watcher: pauses(settings), coverage: coverage(settings) });
}

export const command = new Command('run')
  .description('Run only the watcher, which judges and answers every approval request on a TrueForge server')
  .option('--local', 'do not use Intutic, only your own and the built-in rules')
  .addOption(sopsOption())
  .action(run);
