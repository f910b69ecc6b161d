// Runs Intutic's own JavaScript client, from a checkout of github.com/intutic/intutic, against the bridge.
import { execFile } from 'node:child_process';
import { join, resolve } from 'node:path';
import { promisify } from 'node:util';
import { expect, it } from '@jest/globals';
import { build } from 'esbuild';
import { scratch } from '../support/cli.js';
import { startBridge } from './support.js';

/** Makes one call, by the steps that Intutic's gate takes with these three modules: rules, hold, hook gate, event. */
const HOST = `
  import { GateClient } from './client.ts';
  import { requestHold } from './hold.ts';
  import { fetchRules, firstMatch } from './soprules.ts';

  async function guard(tool, input) {
    const client = GateClient.fromEnv({ sessionId: 'theirs' });
    const rule = firstMatch(await fetchRules(client.baseUrl, client.apiKey, client.workspaceId), tool, input);
    if (rule?.action === 'block') {
      await client.emit('tool_blocked', tool, '[sop:' + rule.id + '] ' + rule.reason, input);
      return 'block';
    }
    if (rule?.action === 'require_approval') {
      const hold = await requestHold(client, { id: 'sop.' + rule.id, reason: rule.reason }, tool, input);
      if (hold.kind === 'held') return (await client.emit('tool_held', tool, rule.reason, input)) && hold.recorded && 'hold';
    }
    const { allowed, reached } = await client.hookGate(tool, input);
    if (allowed) await client.emit('tool_allowed', tool, '', input);
    return reached && (allowed ? 'allow' : 'block');
  }
  console.log(await guard(...JSON.parse(process.argv[2])));`;

it("gives Intutic's own client an allow, a block and a hold, with only its URL and key changed", async () => {
  const home = scratch();
  const outfile = join(home, 'host.mjs');
  const stdin = { contents: HOST, resolveDir: resolve(process.env.SUITE_TARGET, 'packages/gate-js/src') };
  await build({ stdin, outfile, bundle: true, platform: 'node', format: 'esm', tsconfigRaw: '{}' });

  const bridge = await startBridge();
  const env = {
    HOME: home,
    INTUTIC_CONTROL_PLANE_URL: bridge.url(),
    INTUTIC_API_KEY: bridge.agentKey,
    INTUTIC_WORKSPACE_ID: 'ws_theirs',
  };
  const guard = async (...call) =>
    (await promisify(execFile)(process.execPath, [outfile, JSON.stringify(call)], { env })).stdout.trim();
  const publish = () => guard('publish_site', { site: 'docs', draft: false });

  expect(await guard('shell', { command: 'ls' })).toBe('allow');
  expect(await guard('shell', { command: 'rm -rf data' })).toBe('block');
  expect(await guard('shell', { command: 'mkfs.ext4 /dev/sda1' })).toBe('block');
  expect(await publish()).toBe('hold');
  await bridge.settle(await bridge.holdIn('theirs'), 'approve');
  expect([await publish(), await publish()]).toEqual(['allow', 'hold']);
  expect(await bridge.codesIn('theirs')).toEqual(['ALLOWED', 'SOP_RULE', 'SOP_RULE', 'HELD', 'HOLD_APPROVED', 'HELD']);
});
