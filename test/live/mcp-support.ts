import { join } from 'node:path';
import { expect } from '@jest/globals';
import { eventually, scratch } from '../support/cli.js';
import { doctor } from '../support/doctor.js';
import { GATEWAY_RULES, gatewayTo } from './gateway-support.js';

export const manifestsOf = async ({ api }) =>
  Object.fromEntries((await api.all('/settings/mcp-servers')).map(({ name, manifest }) => [name, manifest]));

/** `serve --mcp` beside the target, with `servers` or else all of the target's. `doctor` runs with TrueForge's key. */
export async function mcpGatewayBeside(target, { servers = undefined, rules = {}, url = target.url, ...options } = {}) {
  const own = Object.entries(await manifestsOf(target)).map(([name, manifest]) => [name, { url: manifest.url }]);
  const folder = scratch({ 'mcp.json': JSON.stringify({ mcpServers: servers ?? Object.fromEntries(own) }) });
  const args = ['--mcp', join(folder, 'mcp.json')];
  const serve = await gatewayTo(Object.assign(Object.create(target), { url }), {
    ...options,
    args,
    rules: { ...GATEWAY_RULES, ...rules },
  });
  const keyOf = async (name, member) =>
    (await serve.cli('keys', 'create', name, '--role', 'agent', '--member', member)).stdout.trim();
  const key = await keyOf('trueforge-mcp', 'trueforge');
  return Object.assign(serve, {
    key,
    keyOf,
    doctor: (more, BRIDGE_MCP_KEY = key) =>
      doctor(target.url, ['--sops', serve.sops, '--mcp-gateway', serve.url(), ...more], {
        env: { BRIDGE_STORE: serve.store, BRIDGE_MCP_KEY },
      }),
    /** Each verdict so far, as its source and code. */
    codes: () => serve.verdicts().map(({ source, code }) => `${source} ${code}`),
    /** The one hold that is open, once it is that adapter's. */
    holdAt: (source) =>
      eventually(async () => {
        const { data } = (await serve.api('/holds')).body;
        expect(data).toMatchObject([{ source }]);
        return data[0].hold_id;
      }),
  });
}

/** The same, once `doctor --fix` has moved the target's servers behind it. */
export async function behindGateway(target, options = {}) {
  const serve = await mcpGatewayBeside(target, options);
  const { changes } = await serve.doctor(['--fix', ...(serve.proxyUrl ? ['--proxy', serve.proxyUrl] : [])]);
  expect(new Set(changes.map(({ status }) => status))).toEqual(new Set(['applied']));
  return serve;
}
