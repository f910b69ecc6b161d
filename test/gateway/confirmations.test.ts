import { describe, expect, it } from '@jest/globals';
import { CONTRACTS, furnish } from '../../fixtures/simulator/index.js';
import { Confirmations } from '../../src/adapters/trueforge/gateway/confirmations.js';
import { Gateway } from '../../src/adapters/trueforge/gateway/gateway.js';
import { FORWARD_TURNS } from '../../src/adapters/trueforge/gateway/turn-handler.js';
import { Upstream } from '../../src/adapters/trueforge/gateway/upstream.js';
import { asksUser } from '../../src/adapters/trueforge/selectors.js';
import { apiOf } from '../live/api.js';
import { eventually } from '../support/cli.js';
import { simulate } from '../support/world.js';
import { listening } from './support.js';

const DEFAULTS = ['@write', '@destructive', '@all'];

it.each([
  [['@all'], { destructiveHint: true }, false],
  [[], { destructiveHint: true }, false],
  [['refund', '@all'], undefined, true],
  [['Refund', 'ref*', 'constructor'], undefined, false],
  [DEFAULTS, undefined, false],
  [DEFAULTS, {}, false],
  [DEFAULTS, { readOnlyHint: true }, false],
  [DEFAULTS, { readOnlyHint: false }, true],
  [['@write'], { readOnlyHint: false, destructiveHint: true }, false],
  [['@destructive'], { readOnlyHint: true, destructiveHint: true }, true],
  [['@destructive'], { readOnlyHint: false }, false],
])(
  'with the selectors %j and the annotations %j, whether refund asks the user is %s',
  (selectors, annotations, asks) => {
    expect(asksUser(selectors, 'refund', annotations)).toBe(asks);
  },
);

const specWith = (require_approval_for_tools) => ({
  model: { name: 'simulated/scripted' },
  mcp_servers: [{ name: 'billing', require_approval_for_tools }],
});

describe.each(CONTRACTS)('the lookup on a %s server', (contract) => {
  async function setUp(limits?) {
    const simulator = await simulate(contract);
    furnish(simulator);
    const { cookie } = simulator.logIn('owner', { role: 'admin' });
    const upstream = new Upstream(simulator.url);
    const confirmations = new Confirmations(upstream, limits);
    const gateway = new Gateway({ upstream, confirmations, turns: FORWARD_TURNS, extraWrites: [], maxBodyBytes: 1e6 });
    const api = apiOf((await listening(gateway.handle)).url, cookie);
    const open = async (agent) => (await api.must('POST', '/sessions', { agent })).id;
    /** The answer, and how many requests it took. */
    async function ask(sessionId, tool, { server = 'billing', credentials = cookie } = {}) {
      const before = simulator.count();
      return [await confirmations.asksUser(credentials, { sessionId, server, tool }), simulator.count() - before];
    }
    return { simulator, confirmations, cookie, api, open, ask };
  }

  it("reads a named agent's selectors and its tools' annotations once", async () => {
    const { open, ask } = await setUp();
    const id = await open({ name: 'support' });
    expect(await Promise.all([ask(id, 'refund'), ask(id, 'find_customer')])).toEqual([
      [true, 3],
      [false, 3],
    ]);
    expect(await ask(id, 'close_account')).toEqual([false, 0]);
  });

  it('lists no tools when the selectors are only @all and names', async () => {
    const { open, ask } = await setUp();
    const id = await open({ spec: specWith(['close_account']) });
    expect([await ask(id, 'refund'), await ask(id, 'close_account')]).toEqual([
      [false, 1],
      [true, 0],
    ]);
  });

  it('asks when in doubt, and does not remember a failure', async () => {
    const { simulator, open, ask } = await setUp();
    const id = await open({ spec: specWith(undefined) });
    expect(await ask(id, 'find_customer', { credentials: {} })).toEqual([true, 1]);
    simulator.inject({ route: 'GET /mcp-servers/{id}/tools', drop: true });
    expect(await ask(id, 'find_customer')).toEqual([true, 2]);
    expect(await ask(id, 'find_customer')).toEqual([false, 1]);
    expect([await ask(id, 'unheard_of'), await ask(id, 'read_file', { server: 'ops' })]).toEqual([
      [true, 0],
      [true, 0],
    ]);
  });

  it('sees each write that crosses the gateway at once', async () => {
    const { simulator, api, open, ask } = await setUp();
    const [inline, named] = [await open({ spec: specWith([]) }), await open({ name: 'support' })];
    const answers = async () => [(await ask(inline, 'find_customer'))[0], (await ask(named, 'find_customer'))[0]];
    const agentPath = `/agents/${simulator.setup.agents.get('support').id}`;
    expect(await answers()).toEqual([false, false]);
    await api.must('PUT', agentPath, { manifest: specWith(['find_customer']) });
    expect(await answers()).toEqual([false, true]);
    await api.must('PATCH', `/sessions/${inline}`, { agent: { spec: specWith(['find_customer']) } });
    await api.must('PUT', agentPath, { manifest: specWith(undefined) });
    expect(await answers()).toEqual([true, false]);
    simulator.setup.mcpServers.set('billing', { find_customer: { readOnlyHint: false } });
    await api.request('PUT', '/settings/mcp-servers', { manifest: { name: 'billing' } });
    expect(await answers()).toEqual([true, true]);
  });

  it('keeps no read that a write overtook', async () => {
    const { simulator, api, open, ask } = await setUp();
    const id = await open({ spec: specWith([]) });
    const slow = simulator.inject({ route: 'GET S', replyDelayMs: 300 });
    const overtaken = ask(id, 'refund');
    await eventually(() => expect(slow.hits).toBe(1));
    await api.must('PATCH', `/sessions/${id}`, { agent: { spec: specWith(['refund']) } });
    await overtaken;
    expect(await ask(id, 'refund')).toEqual([true, 1]);
  });

  it('picks up a write that went round it when it is refreshed', async () => {
    const { simulator, confirmations, cookie, open, ask } = await setUp();
    const id = await open({ name: 'support' });
    await confirmations.refresh(cookie, id);
    expect(await ask(id, 'find_customer')).toEqual([false, 0]);
    simulator.setup.saveAgent('support', specWith(['find_customer']));
    await confirmations.refresh(cookie, id);
    expect(await ask(id, 'find_customer')).toEqual([true, 0]);
  });

  it('forgets the oldest session when it is full', async () => {
    const { open, ask } = await setUp({ maxSize: 2000 });
    const ids = await Promise.all(Array.from({ length: 6 }, () => open({ spec: specWith([]) })));
    for (const id of ids) await ask(id, 'refund');
    expect([await ask(ids.at(-1), 'refund'), await ask(ids[0], 'refund')]).toEqual([
      [false, 0],
      [false, 1],
    ]);
  });
});
