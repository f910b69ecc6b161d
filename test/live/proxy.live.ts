// The simulator calls no model, so these cases have no twin on it.
import { afterAll, describe, expect, it } from '@jest/globals';
import { startUpstream } from '../../fixtures/upstreams/index.js';
import { eventually } from '../support/cli.js';
import { RULES, startDaemon } from '../support/daemon.js';
import { doctor } from '../support/doctor.js';
import { startProxy } from '../support/proxy.js';
import { MODELS, realTarget, useTarget } from './targets.js';
import { OPS } from './tools.js';

const rules = {
  ...RULES,
  'review-bounce.md': '---\ntitle: REQUIRE_APPROVAL:^shell$ WHERE bounce:A person picks the moment.\n---\n',
};
const WIPE = { name: 'wipe_disk', input: { disk: 'sda' } };
const READ = { name: 'read_file', input: { path: 'notes.txt' } };
const DONE = { text: 'Done.' };
const wrapped = ({ name, input }) => ({ name: 'call_tool', input: { mcp_server: OPS, tool_name: name, input } });

const target = useTarget(realTarget);
const upstream = await startUpstream();
afterAll(() => upstream.close());
const env = { BRIDGE_UPSTREAM_TOGETHER_URL: `${upstream.url}/together/v1` };
const proxy = await startProxy({ upstream, rules, env });

const provide = (type, path) =>
  target.api.must('PUT', '/settings/model-providers', {
    manifest: { type, base_url: upstream.url + path, auth: { api_key: `key-of-${type}` }, models: MODELS },
  });

async function moveBehind({ url }, type, more = {}) {
  const { changes } = await doctor(target.url, ['--fix', '--proxy', url], { env: more });
  return changes.find(({ name }) => name === type)?.status;
}

/** A new session with TrueForge's default selectors, whose model says these. */
function converse(type, replies, preload = true) {
  upstream.play(replies);
  return target.run([], { spec: { model: { name: `${type}/scripted` }, mcp_servers: [{ name: OPS, preload }] } });
}

const toolsRun = () => target.executions().map(({ tool }) => tool);

/** Where the last conversation's requests arrived, and with which key. */
const arrivals = () => [
  ...new Set(
    upstream.requests.map(
      ({ url, headers }) =>
        `${url.split('/')[1]} ${headers['x-api-key'] ?? headers['x-goog-api-key'] ?? headers.authorization.slice('Bearer '.length)}`,
    ),
  ),
];

describe.each([
  ['openai', 'openai', '/v1'],
  ['anthropic', 'anthropic', '/v1'],
  ['google-gemini', 'google', '/v1beta'],
  ['together', 'together', '/v1'],
])('a real server whose provider is %s', (type, company, version) => {
  it('runs a denied tool that never pauses without the proxy, and does not run it with the proxy', async () => {
    await provide(type, `/${company}${version}`);
    await (await converse(type, [{ calls: [WIPE] }, DONE])).ended();
    expect(toolsRun()).toEqual(['wipe_disk']);

    expect(await moveBehind(proxy, type)).toBe('applied');
    const corrected = [{ text: 'Wiping.', calls: [WIPE] }, { text: 'Reading, then.', calls: [READ] }, DONE];
    await (await converse(type, corrected)).ended();
    expect(toolsRun()).toEqual(['wipe_disk', 'read_file']);
    expect(upstream.requests[1].text).toContain('Disks are wiped by people.');
    expect(arrivals()).toEqual([`${company} key-of-${type}`]);

    const { state } = await (await converse(type, [{ calls: [wrapped(WIPE)] }], false)).ended();
    expect(JSON.stringify(state.output.content)).toContain('[Intutic Governance] BLOCKED: ');
    expect(toolsRun()).toEqual(['wipe_disk', 'read_file']);
  });

  it('asks about a held call once, with the proxy and the daemon on one store', async () => {
    await provide(type, `/${company}${version}`);
    expect(await moveBehind(proxy, type)).toBe('applied');
    const daemon = await startDaemon(target.url, { sops: proxy.sops, cwd: proxy.cwd });
    const before = (await daemon.journal()).length;
    const session = await converse(type, [{ calls: [{ name: 'shell', input: { command: 'bounce nginx' } }] }, DONE]);

    const hold = await eventually(async () => {
      const { data } = (await daemon.api('/holds')).body;
      expect(data).toHaveLength(1);
      return data[0];
    });
    expect(toolsRun()).toEqual([]);
    expect((await daemon.api(`/holds/${hold.hold_id}/approve`, { json: {} })).status).toBe(200);
    await session.ended();
    expect(toolsRun()).toEqual(['shell']);
    expect(await session.events('tool.approval_required')).toHaveLength(1);
    expect((await daemon.journal()).slice(before).filter(({ decision }) => decision === 'hold')).toHaveLength(1);
    expect(await daemon.stop()).toBe(0);
    expect(await daemon.cli('verify')).toMatchObject({ code: 0 });
  });
});

describe('a real server', () => {
  it('pauses on a call that reuses an approved id, once the proxy is in front (trap 10)', async () => {
    await provide('together', '/together/v1');
    await moveBehind(proxy, 'together');
    await startDaemon(target.url, { rules });
    const again = (command) => ({ calls: [{ name: 'shell', input: { command }, id: 'call_0' }] });
    const session = await converse('together', [again('ls'), again('pwd'), DONE]);
    await session.ended();
    expect(await session.events('tool.approval_required')).toHaveLength(2);
  });

  it("keeps a provider's key from an upstream that is not its own", async () => {
    await provide('together', '/elsewhere/v1');
    expect(await moveBehind(proxy, 'together')).toBeUndefined();
    await (await converse('together', [DONE])).ended();
    expect(arrivals()).toEqual(['elsewhere key-of-together']);
  });

  it('is given a virtual key only once the proxy accepts it', async () => {
    await provide('anthropic', '/anthropic/v1');
    const keeper = await startProxy({ upstream, env: { BRIDGE_ANTHROPIC_API_KEY: 'key-kept-on-the-proxy' } });
    const before = await target.api.all('/settings/model-providers');
    for (const BRIDGE_PROXY_KEY of ['', 'vk_unknown']) await moveBehind(keeper, 'anthropic', { BRIDGE_PROXY_KEY });
    expect(await target.api.all('/settings/model-providers')).toEqual(before);

    const { stdout: BRIDGE_PROXY_KEY } = await keeper.cli('keys', 'create', 'trueforge', '--role', 'proxy');
    expect(await moveBehind(keeper, 'anthropic', { BRIDGE_PROXY_KEY })).toBe('applied');
    await (await converse('anthropic', [DONE])).ended();
    expect(arrivals()).toEqual(['anthropic key-kept-on-the-proxy']);
  });
});
