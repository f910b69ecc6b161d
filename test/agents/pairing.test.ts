import { afterAll, expect, it } from '@jest/globals';
import { startMcpServer } from '../../fixtures/mcp-server.js';
import { isCounted } from '../../src/journal/events.js';
import { Gate } from '../../src/sdk/gate.js';
import { connect, startGateway, textOf } from '../mcp/support.js';
import { ask } from '../models/clients.js';
import { RULES } from '../support/daemon.js';

const rules = {
  ...RULES,
  'two.md': '---\nmax_calls: echo <= 2\nper: user\nwindow: 1h\n---\n',
  'ops.md': '---\ntitle: BLOCK:^mcp__ops__publish_site$ WHERE intranet:Not on ops.\n---\n',
};
const env = { BRIDGE_PROXY_HOLD_WAIT_MS: '0', BRIDGE_MCP_HOLD_WAIT_MS: '0', BRIDGE_OPENAI_API_KEY: 'made-up' };

const tools = await startMcpServer();
afterAll(() => tools.close());

it('makes one call of one that crosses the proxy, the decision API and the MCP gateway', async () => {
  const serve = await startGateway({ ops: { url: tools.url } }, { rules, env, proxy: true });
  const keyOf = async (role, member) =>
    (await serve.cli('keys', 'create', `${member}-${role}`, '--role', role, '--member', member)).stdout.trim();
  const [proxyKey, ana, eve] = await Promise.all([keyOf('proxy', 'ana'), keyOf('agent', 'ana'), keyOf('agent', 'eve')]);
  const bearer = (key) => ({ headers: { authorization: `Bearer ${key}` } });
  const clients = {
    [ana]: await connect(serve.urlOf('ops'), bearer(ana)),
    [eve]: await connect(serve.urlOf('ops'), bearer(eve)),
  };

  // Each says whether the call was let through.
  const adapters = {
    async proxy(name, input) {
      serve.upstream.play([{ calls: [{ name, input }] }]);
      return (await ask({ url: serve.proxyUrl }, 'chat', 'whole', bearer(proxyKey))).calls.length > 0;
    },
    api: async (tool, input, key = ana) =>
      (await serve.api('/decide', { key, json: { tool, input } })).body.decision === 'allow',
    hook: async (tool, input, key = ana) =>
      (await serve.api('/decide', { key, json: { tool: `mcp__ops__${tool}`, input, source: 'hook' } })).body
        .decision === 'allow',
    mcp: async (tool, input, key = ana) => !(await clients[key].call(tool, input)).result.isError,
  };
  async function approvedAt(adapter, input) {
    expect(await adapters[adapter]('publish_site', input)).toBe(false);
    await serve.approve(await serve.holdOn(input.mark));
    expect(await adapters[adapter]('publish_site', input)).toBe(true);
  }

  for (const path of [
    ['proxy', 'api'],
    ['proxy', 'mcp'],
    ['hook', 'mcp'],
    ['api', 'mcp'],
    ['proxy', 'hook', 'mcp'],
  ]) {
    const input = { mark: path.join() };
    await approvedAt(path[0], input);
    for (const adapter of path.slice(1)) {
      const passes = (key) => adapters[adapter]('publish_site', input, key);
      expect([adapter, path, await passes(eve), await passes(ana), await passes(ana)]).toEqual([
        adapter,
        path,
        false,
        true,
        false,
      ]);
    }
  }
  expect(tools.calls()).toHaveLength(4);

  await approvedAt('proxy', { mark: 'library' });
  const gate = new Gate({ bridgeUrl: serve.url(), bridgeKey: ana, holdTimeoutMs: 1 });
  await gate.guard('publish_site', { mark: 'library' });
  await gate.guard('whoami', {});
  expect(await adapters.mcp('publish_site', { mark: 'library' })).toBe(true);
  await gate.close();

  await approvedAt('proxy', { mark: 'intranet' });
  expect(textOf(await clients[ana].call('publish_site', { mark: 'intranet' }))).toContain('Not on ops.');

  const crossesAll = async () => [
    await adapters.proxy('echo', {}),
    await adapters.hook('echo', {}),
    await adapters.mcp('echo', {}),
  ];
  expect([await crossesAll(), await crossesAll(), await crossesAll()]).toEqual(
    [true, true, false].map((passes) => Array(3).fill(passes)),
  );
  const allows = (await serve.eventsOf('verdict')).filter(
    ({ tool, decision }) => tool === 'echo' && decision === 'allow',
  );
  expect([allows.length, allows.filter(isCounted).length]).toEqual([6, 2]);
}, 90_000);

it('gives one approval to only one of two replicas that are asked at once', async () => {
  const first = await startGateway({ ops: { url: tools.url } }, { rules, env });
  const second = await startGateway({ ops: { url: tools.url } }, { sops: first.sops, cwd: first.cwd, env });
  const key = (await first.cli('keys', 'create', 'ana', '--role', 'agent')).stdout.trim();
  const headers = { authorization: `Bearer ${key}` };
  const clients = await Promise.all([first, second].map((each) => connect(each.urlOf('ops'), { headers })));

  for (let round = 0; round < 10; round++) {
    const input = { mark: `race ${round}` };
    const decide = () => first.api('/decide', { key, json: { tool: 'publish_site', server: 'ops', input } });
    await first.approve((await decide()).body);
    expect((await decide()).body.decision).toBe('allow');
    await Promise.all(clients.map((client) => client.call('publish_site', input)));
    expect(tools.calls().filter(({ params }) => params.arguments.mark === input.mark)).toHaveLength(1);
  }
}, 90_000);
