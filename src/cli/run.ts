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
  .description('Run the daemon: judge and answer every approval pause on a TrueForge server')
  .option('--local', 'use no control plane, only local rules and the baseline')
  .addOption(sopsOption())
  .action(run);
