import { describe, expect, it } from '@jest/globals';
import { CONTRACTS, oneByOne, shell, subAgent, together } from '../../fixtures/simulator/index.js';
import { simulate } from '../support/world.js';
import { audited, describedProxy, fixed, model, provide, UNGATED, VIRTUAL_KEY, writes } from './support.js';

const MIXED = together(shell('ls'), { tool: 'read_file', unlisted: true });
const statuses = (changes) => changes.map(({ name, status }) => `${name} ${status}`);

describe.each(CONTRACTS)('selectors on a %s server', (contract) => {
  it("keeps unknown fields at every depth, and someone else's edit since the survey", async () => {
    const simulator = await simulate(contract);
    const manifest = {
      model: { ...model, type: 'direct' },
      memory: { store: 'notes', token: 'abc-***REDACTED***-xyz' },
      mcp_servers: [{ name: 'ops', require_approval_for_tools: [], retries: 0 }],
      config: { sandbox: { enabled: false, environment_name: null }, novel: [] },
    };
    simulator.setup.saveAgent('operator', manifest);
    let expected;
    const meanwhile = () =>
      (expected = structuredClone(simulator.setup.saveAgent('operator', { ...manifest, instructions: 'New.' })));
    await fixed(simulator, { meanwhile });
    expected.manifest.mcp_servers[0].require_approval_for_tools = ['@all'];
    expect(simulator.setup.agents.get('operator')).toEqual(expected);
    expect([await fixed(simulator), writes(simulator).length]).toEqual([[], 1]);
  });

  it.each([
    ['a running turn', [{ thinkMs: 60_000 }], 'running'],
    ['a pause with an unlisted call', MIXED, 'paused'],
    ["such a pause of a sub-agent's", oneByOne(subAgent('helper', MIXED)), 'paused'],
  ])('defers for %s, however old, and goes on with other agents', async (_name, script, status) => {
    const simulator = await simulate(contract);
    await simulator.run(script, { agent: 'busy' }).until(status);
    for (let count = 0; count < 30; count++) simulator.createSession({ agent: 'busy' });
    simulator.setup.saveAgent('idle');
    const inline = await simulator.run(script).until(status);
    expect(statuses(await fixed(simulator, { recentSessions: 1 }))).toEqual([
      'busy deferred',
      'idle applied',
      `${inline.id} deferred`,
    ]);
    expect(writes(simulator)).toHaveLength(1);
  });

  it('writes nothing to an agent whose sessions cannot all be checked', async () => {
    const simulator = await simulate(contract);
    await simulator.run([], { agent: 'operator' }).until('done');
    const meanwhile = () => simulator.inject({ route: 'GET S/events', status: 500 });
    expect(statuses(await fixed(simulator, { meanwhile }))).toEqual(['operator failed']);
    simulator.settings.oidcRole = 'admin';
    expect(statuses(await fixed(simulator))).toEqual(['operator deferred']);
    expect(writes(simulator)).toEqual([]);
  });

  it('goes on after a refusal', async () => {
    const simulator = await simulate(contract);
    for (const name of ['first', 'second']) simulator.setup.saveAgent(name);
    simulator.inject({ route: 'PUT /agents/{id}', status: 403 });
    expect(statuses(await fixed(simulator))).toEqual(['first failed', 'second applied']);
  });
});

describe('providers', () => {
  async function withProviders() {
    const simulator = await simulate('new-turn');
    simulator.setup.saveAgent('operator', UNGATED);
    simulator.setup.providers.clear();
    provide(simulator, 'custom', 'https://api.openai.com/v1/', { name: 'simulated' });
    provide(simulator, 'openai', 'https://api.openai.com/v1');
    provide(simulator, 'anthropic', 'https://api.anthropic.com/v1');
    provide(simulator, 'google-gemini', 'https://generativelanguage.googleapis.com/v1beta');
    provide(simulator, 'together', 'https://api.together.xyz/v1');
    return simulator;
  }
  const named = { together: 'https://api.together.xyz/v1' };
  const table = ({ setup }, proxyUrl) =>
    [...setup.providers.values()].map(
      ({ base_url, auth }) => `${base_url.replace(proxyUrl, 'PROXY')} ${auth?.api_key}`,
    );

  it('moves each to the upstream that is its own address, with its stored key', async () => {
    const [simulator, proxyUrl] = [await withProviders(), await describedProxy({ named })];
    await fixed(simulator, { proxyUrl });
    expect(table(simulator, proxyUrl)).toEqual([
      'PROXY/v1 key-of-custom-0001',
      'PROXY/v1 key-of-openai-0001',
      'PROXY/v1 key-of-anthropic-0001',
      'PROXY/v1beta key-of-google-gemini-0001',
      'PROXY/upstreams/together key-of-together-0001',
    ]);
    expect([(await audited(simulator, { proxyUrl })).ok, await fixed(simulator, { proxyUrl })]).toEqual([true, []]);
  });

  it.each([
    ['together', 'https://api.together.xyz/v1', {}],
    ['custom', 'https://llm.example/v1', { name: 'in-house' }],
    ['custom', 'https://api.openai.com.example/v1', { name: 'lookalike' }],
    ['custom', 'https://api.openai.com/v1/tenant', { name: 'deeper' }],
    ['custom', 'https://api.anthropic.com/v1', { name: 'other-api' }],
    ['custom', 'https://api.openai.com/v1', { name: 'keyless', auth: undefined }],
    ['openai', 'https://gateway.example/v1', {}],
    ['openai', 'https://api.openai.com/v1', { auth: { api_key: 'vk_from_somewhere_else' } }],
    ['anthropic', 'https://gateway.example/v1', {}],
  ])('leaves a %s provider at %s with %j, and reports it', async (type, url, more) => {
    const [simulator, proxyUrl] = [await simulate('new-turn'), await describedProxy()];
    const provider = provide(simulator, type, url, more);
    expect([await fixed(simulator, { proxyUrl }), writes(simulator)]).toEqual([[], []]);
    expect((await audited(simulator, { proxyUrl })).faults).toContainEqual(expect.objectContaining({ provider }));
  });

  it('leaves a provider that someone has pointed elsewhere since the survey', async () => {
    const [simulator, proxyUrl] = [await withProviders(), await describedProxy()];
    const meanwhile = () => provide(simulator, 'openai', 'https://gateway.example/v1');
    expect(statuses(await fixed(simulator, { proxyUrl, meanwhile }))).toContain('openai failed');
    expect(simulator.setup.providers.get('openai').base_url).toBe('https://gateway.example/v1');
  });

  it('gives them the virtual key, shows it nowhere, and needs it no more afterwards', async () => {
    const [simulator, proxyUrl] = [await withProviders(), await describedProxy({ virtualKeys: true, named })];
    const changes = await fixed(simulator, { proxyUrl, virtualKey: VIRTUAL_KEY });
    expect(JSON.stringify(changes)).not.toContain(VIRTUAL_KEY);
    expect(table(simulator, proxyUrl)).toEqual(Array(5).fill(expect.stringMatching(`^PROXY.* ${VIRTUAL_KEY}$`)));
    expect([(await audited(simulator, { proxyUrl })).ok, await fixed(simulator, { proxyUrl })]).toEqual([true, []]);
  });

  it('keeps a stored key that the proxy has no copy of', async () => {
    const [simulator, proxyUrl] = [await withProviders(), await describedProxy({ virtualKeys: true, has_key: false })];
    expect(statuses(await fixed(simulator, { proxyUrl, virtualKey: VIRTUAL_KEY }))).toEqual(['operator applied']);
    expect((await audited(simulator, { proxyUrl, virtualKey: VIRTUAL_KEY })).faults).toContainEqual(
      expect.objectContaining({ provider: 'anthropic', fix: expect.stringContaining('BRIDGE_ANTHROPIC_API_KEY') }),
    );
  });

  it.each([
    ['needs a virtual key', { virtualKeys: true }, {}],
    ['does not accept the key', { virtualKeys: true }, { virtualKey: 'vk_revoked' }],
    ['has no virtual keys', {}, { virtualKey: VIRTUAL_KEY }],
    ['is its own machine', {}, { trueforgeUrl: 'https://trueforge.example' }],
    ['No proxy answers', {}, { proxyUrl: 'http://127.0.0.1:9' }],
  ])('changes nothing at all, and says "%s"', async (message, proxy, options) => {
    const [simulator, proxyUrl] = [await withProviders(), await describedProxy(proxy)];
    await expect(fixed(simulator, { proxyUrl, ...options })).rejects.toThrow(message);
    expect(writes(simulator)).toEqual([]);
  });
});
