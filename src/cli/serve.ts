import { Command } from 'commander';
import { coverage } from '../service/features/coverage.js';
import type { FeatureOf } from '../service/features/feature.js';
import { trueforgeGateway } from '../service/features/gateway.js';
import { mcpGateway } from '../service/features/mcp.js';
import { onOwnPort } from '../service/features/own-port.js';
import { pauses } from '../service/features/pauses.js';
import { modelProxy } from '../service/features/proxy.js';
import { trueforgeLink } from '../service/features/trueforge-link.js';
import { unlessSignIn } from '../service/features/unless-sign-in.js';
import { serve } from '../service/serve.js';
import { proxySettings } from '../service/settings/proxy-settings.js';
import { type ServeSettings, serveSettings } from '../service/settings/serve-settings.js';
import { sopsDir, sopsOption } from './options/sops-option.js';

function featuresOf(
  { watcher, gateway, proxy }: ServeSettings,
  mcpFile: string | undefined,
): Record<string, FeatureOf> {
  const features: Record<string, FeatureOf> = {};
  if (watcher) {
    // With no other adapter, a watcher that is off would leave a healthy process that governs nothing.
    features.watcher = gateway || proxy || mcpFile ? unlessSignIn(watcher.trueforge, pauses(watcher)) : pauses(watcher);
    features.coverage = coverage(watcher);
  }
  if (gateway) features.gateway = trueforgeGateway(gateway);
  if (proxy) features.proxy = onOwnPort(proxy, modelProxy(proxySettings()));
  if (mcpFile !== undefined) features.mcp = mcpGateway(mcpFile, watcher && trueforgeLink(watcher));
  return features;
}

export const command = new Command('serve')
  .description('Run the TrueForge gateway, the watcher, the MCP gateway and the model proxy in one process')
  .option('--local', 'do not use Intutic, even if INTUTIC_API_KEY is set')
  .addOption(sopsOption())
  .option('--mcp <file>', 'serve each server of this mcpServers file at /mcp/NAME')
  .action(async ({ local = false, sops, mcp }: { local?: boolean; sops?: string; mcp?: string }) => {
    const settings = serveSettings(local);
    await serve(settings.service, sopsDir(sops), featuresOf(settings, mcp));
  });
