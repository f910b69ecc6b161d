import { Command } from 'commander';
import { modelProxy } from '../service/features/proxy.js';
import { proxySettings } from '../service/settings/proxy-settings.js';
import { serviceSettings } from '../service/settings/run-settings.js';
import { serve } from '../service/serve.js';
import { sopsDir, sopsOption } from './options/sops-option.js';

async function proxy({ local = false, sops }: { local?: boolean; sops?: string }): Promise<void> {
  await serve(serviceSettings(local, 'BRIDGE_PROXY_PORT', 4000), sopsDir(sops), { proxy: modelProxy(proxySettings()) });
}

export const command = new Command('proxy')
  .description('Run the model proxy: judge every tool call on its way from the model to the agent')
  .option('--local', 'do not use Intutic, only your own and the built-in rules')
  .addOption(sopsOption())
  .action(proxy);
