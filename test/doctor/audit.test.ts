import { describe, expect, it } from '@jest/globals';
import { CONTRACTS, furnish, oneByOne, shell } from '../../fixtures/simulator/index.js';
import { audit } from '../../src/tools/doctor/audit.js';
import { runsUnpaused } from '../../src/tools/doctor/spec.js';
import { simulate } from '../support/world.js';
import { audited, describedProxy, GATED, lookAt, model, provide, UNGATED, writes } from './support.js';

const TOOLS = [
  { name: 'bare' },
  { name: 'titled', annotations: {} },
  { name: 'reads', annotations: { readOnlyHint: true } },
  { name: 'writes', annotations: { readOnlyHint: false } },
  { name: 'mild', annotations: { destructiveHint: false } },
  { name: 'destroys', annotations: { readOnlyHint: false, destructiveHint: true } },
  { name: 'both', annotations: { readOnlyHint: true, destructiveHint: true } },
];

it.each([
  [{}, 'bare titled reads mild'],
  [{ require_approval_for_tools: ['@all'] }, ''],
  [{ require_approval_for_tools: [] }, 'bare titled reads writes mild destroys both'],
  [{ require_approval_for_tools: ['@write'] }, 'bare titled reads mild destroys both'],
  [{ require_approval_for_tools: ['@destructive', 'bare', 'tit*'] }, 'titled reads writes mild'],
  [{ enable_tools: ['@read-only', 'bare'] }, 'bare reads'],
  [{ enable_tools: [] }, ''],
  [{ disable_tools: ['@read-only', 'mild'] }, 'bare titled'],
])('under %j, these run with no pause: %s', (use, names) => {
  const unpaused = TOOLS.filter((tool) => runsUnpaused(tool, { name: 'ops', ...use }));
  expect(unpaused.map(({ name }) => name).join(' ')).toBe(names);
});

describe.each(CONTRACTS)('on a %s server', (contract) => {
  it('lists what each agent can run unseen, and only reads', async () => {
    const simulator = await simulate(contract);
    furnish(simulator);
    const { ok, faults, gaps } = await audited(simulator);
    expect([ok, writes(simulator)]).toEqual([false, []]);
    expect(faults.map(({ agent, kind, tool }) => `${agent} ${kind} ${tool}`)).toEqual([
      'support unpaused_tool find_customer',
      'support unpaused_tool close_account',
      'analyst sandbox exec',
    ]);
    expect(gaps).toContainEqual(expect.objectContaining({ agent: 'operator', tool: 'create_sub_agent' }));
    expect(gaps).toContainEqual(expect.objectContaining({ provider: 'simulated', severity: 'note' }));
  });

  it('reads every page of agents, and counts inline agents that are alike as one', async () => {
    const simulator = await simulate(contract);
    for (let number = 0; number < 120; number++) simulator.setup.saveAgent(`agent-${number}`, GATED);
    simulator.setup.saveAgent('last', UNGATED);
    const old = simulator.createSession({ spec: { ...UNGATED, config: { sandbox: { enabled: true } } } });
    const ids = Array.from(
      { length: 60 },
      (_, n) => simulator.createSession({ spec: { ...UNGATED, instructions: `${n}` } }).id,
    );

    const { agents, faults, gaps } = await audited(simulator, { recentSessions: 60 });
    const olderOnes = expect.objectContaining({ reason: expect.stringContaining('Only the newest') });
    expect(gaps).toContainEqual(olderOnes);
    expect(agents).toHaveLength(122);
    expect(agents.at(-1).session_ids).toEqual(ids.toReversed());
    expect(faults.map(({ agent }) => agent)).toEqual(['last', `inline:${ids.at(-1)}`]);
    expect(simulator.count('GET /mcp-servers/{id}/tools')).toBe(1);
    expect((await audited(simulator, { recentSessions: 61 })).gaps).not.toContainEqual(olderOnes);
    expect((await audited(simulator, { sessionIds: [old.id, 'mistyped'] })).faults).toMatchObject([
      { agent: 'last' },
      { agent: `inline:${old.id}`, tool: 'shell' },
      { agent: `inline:${old.id}`, tool: 'exec' },
      { severity: 'unchecked', reason: expect.stringContaining('mistyped') },
    ]);
  });

  it('reports sessions that sign-in hides, and the providers that a plain user cannot read', async () => {
    const simulator = await simulate(contract, { oidcRole: 'admin' });
    expect((await audited(simulator)).faults).toMatchObject([{ kind: 'hidden_sessions', severity: 'blind' }]);
    simulator.settings.oidcRole = 'user';
    expect((await audited(simulator)).faults).toMatchObject([
      { severity: 'unchecked', reason: expect.stringContaining('model providers') },
      { kind: 'hidden_sessions' },
    ]);
  });
});

it.each([
  'GET /auth/me',
  'GET /agents',
  'GET /sessions',
  'GET S/events',
  'GET /mcp-servers/{id}/tools',
  'GET /settings/model-providers',
])('never calls a server clean when %s fails', async (route) => {
  const simulator = await simulate('same-turn');
  await simulator.run([], { agent: 'operator' }).until('done');
  expect((await audited(simulator)).ok).toBe(true);
  for (const status of [500, 200]) {
    simulator.inject({ route, status });
    expect(await audited(simulator)).toMatchObject({ ok: false, faults: [{ severity: 'unchecked' }] });
  }
});

it('need not reach an MCP server whose tools all pause', async () => {
  const simulator = await simulate('new-turn', { mcpDown: true });
  simulator.setup.saveAgent('operator', GATED);
  expect((await audited(simulator)).ok).toBe(true);
});

it('counts web search as a blind spot', async () => {
  const simulator = await simulate('same-turn');
  simulator.setup.saveAgent('reader', { model, config: { web_search: { enabled: true } } });
  expect((await audited(simulator)).faults).toMatchObject([{ agent: 'reader', tool: 'web_search' }]);
});

it('finds allow_session policies that have not expired, however far back, and reads an ended session once', async () => {
  const simulator = await simulate('same-turn', { eventPageLimit: 2 });
  const sessions = [];
  for (const expiry of [undefined, '2001-01-01T00:00:00Z']) {
    const session = await simulator.run(oneByOne(shell('ls'), shell('pwd')), { agent: 'operator' }).until('paused');
    sessions.push(await session.allowForSession('ops', 'shell', expiry).until('done'));
  }
  const look = lookAt(simulator);
  const policies = async () => audit(await look()).gaps.filter(({ kind }) => kind === 'allow_session');
  const found = [{ severity: 'blind', agent: 'operator', session_id: sessions[0].id, server: 'ops', tool: 'shell' }];
  expect(await policies()).toMatchObject(found);
  const reads = simulator.count('GET S/events');
  expect(await policies()).toMatchObject(found);
  expect(simulator.count('GET S/events')).toBe(reads);
});

describe('with a proxy', () => {
  async function proxied(contract = 'new-turn') {
    const [simulator, proxyUrl] = [await simulate(contract), await describedProxy()];
    provide(simulator, 'custom', `${proxyUrl.replace('127.0.0.1', 'localhost')}/v1/`, { name: 'simulated' });
    return { simulator, proxyUrl };
  }

  it('takes unpaused tools, a sandbox and hidden sessions as covered', async () => {
    const { simulator, proxyUrl } = await proxied();
    simulator.settings.oidcRole = 'admin';
    simulator.setup.saveAgent('loose', UNGATED);
    simulator.setup.saveAgent('coder', { ...GATED, config: { sandbox: { enabled: true } } });
    const { ok, gaps } = await audited(simulator, { proxyUrl });
    expect(ok).toBe(true);
    expect(gaps.filter(({ reason }) => reason.includes('proxy judges')).map(({ kind }) => kind)).toEqual([
      'unpaused_tool',
      'sandbox',
      'hidden_sessions',
    ]);
  });

  it('does not take as covered a tool that sandbox code can call', async () => {
    const { simulator, proxyUrl } = await proxied();
    simulator.setup.saveAgent('coder', { ...UNGATED, config: { sandbox: { enabled: true } } });
    expect((await audited(simulator, { proxyUrl })).faults).toMatchObject([{ kind: 'unpaused_tool', tool: 'shell' }]);
  });

  it('does not take as covered a tool that is allowed for a session with a sandbox', async () => {
    const { simulator, proxyUrl } = await proxied('same-turn');
    for (const [agent, enabled] of [
      ['plain', false],
      ['coder', true],
    ]) {
      simulator.setup.saveAgent(agent, { ...GATED, config: { sandbox: { enabled } } });
      const session = await simulator.run(oneByOne(shell('ls')), { agent }).until('paused');
      await session.allowForSession('ops', 'shell').until('done');
    }
    expect((await audited(simulator, { proxyUrl })).faults).toMatchObject([{ kind: 'allow_session', agent: 'coder' }]);
  });

  it('does not take the loopback of a TrueForge elsewhere for its own', async () => {
    const { simulator, proxyUrl } = await proxied();
    simulator.setup.saveAgent('loose', UNGATED);
    // The address is only compared. Every request goes to the simulator.
    expect((await audited(simulator, { proxyUrl, trueforgeUrl: 'https://trueforge.example' })).faults).toMatchObject([
      { tool: 'shell', severity: 'blind' },
      { severity: 'unchecked', reason: expect.stringContaining('its own machine') },
    ]);
  });

  it('counts a provider that skips it, and shows no key from its URL', async () => {
    const { simulator, proxyUrl } = await proxied();
    provide(simulator, 'openai', 'https://user:hunter2@api.openai.com/v1?key=hunter2');
    const { faults } = await audited(simulator, { proxyUrl });
    expect(faults).toMatchObject([{ kind: 'direct_provider', provider: 'openai', severity: 'blind' }]);
    expect(JSON.stringify(faults)).not.toContain('hunter2');
  });

  it("reports another company's key that is already on its way to OpenAI", async () => {
    const { simulator, proxyUrl } = await proxied();
    provide(simulator, 'together', `${proxyUrl}/v1`);
    expect((await audited(simulator, { proxyUrl })).faults).toMatchObject([
      { provider: 'together', reason: expect.stringContaining('another company') },
    ]);
  });

  it('covers nothing by something that is not the proxy', async () => {
    const simulator = await simulate('new-turn');
    provide(simulator, 'custom', `${simulator.url}/v1`, { name: 'simulated' });
    simulator.setup.saveAgent('loose', UNGATED);
    expect((await audited(simulator, { proxyUrl: simulator.url })).faults).toMatchObject([
      { tool: 'shell', severity: 'blind' },
      { severity: 'unchecked', reason: expect.stringContaining('is not "trueforge-bridge proxy"') },
    ]);
  });
});
