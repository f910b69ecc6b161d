import { Command } from 'commander';
import { coverage } from './features/coverage.js';
import { pauses } from './features/pauses.js';
import { runSettings } from './settings/run-settings.js';
import { serve } from './service/serve.js';
import { sopsOption } from './settings/sops-option.js';

async function run({ local = false, sops }: { local?: boolean; sops?: string }): Promise<void> {
  const settings = runSettings(local);
  await serve(settings, sops, [pauses(settings), coverage(settings)]);
}

export const command = new Command('run')
  .description('Run the daemon: judge and answer every approval pause on a TrueForge server')
  .option('--local', 'use no control plane, only local rules and the baseline')
  .addOption(sopsOption())
  .action(run);
