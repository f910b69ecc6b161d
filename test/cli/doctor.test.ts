import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from '@jest/globals';
import { furnish } from '../../fixtures/simulator/index.js';
import { iso } from '../../src/core/records.js';
import { openJournal } from '../../src/journal/store/open.js';
import { model, provide, writes } from '../doctor/support.js';
import { cli, scratch } from '../support/cli.js';
import { doctor } from '../support/doctor.js';
import { startProxy } from '../support/proxy.js';
import { allowed } from '../support/steps.js';
import { governed, simulate, standIn } from '../support/world.js';

it('tells a person each blind spot and its fix, as plain text, and on a dry run changes nothing', async () => {
  const simulator = await simulate('new-turn');
  furnish(simulator);
  simulator.setup.mcpServers.set('odd', { 'wipe\u001b[2J\n': undefined });
  simulator.createSession({ spec: { model, mcp_servers: [{ name: 'odd' }] } });
  const cwd = scratch();
  const { code, stdout } = await cli(['doctor', '--dry-run'], { cwd, env: { TRUEFORGE_BASE_URL: simulator.url } });
  expect([code, writes(simulator), readdirSync(cwd)]).toEqual([1, [], []]);
  expect(stdout).toContain(
    'mcp_servers[billing].require_approval_for_tools: ["@write","@destructive"] -> ["@write","@destructive","@all"]',
  );
  expect(stdout).toMatch(/Agent operator .*\n +ok /);
  expect(stdout).toMatch(/BLIND +billing\/close_account: It has no annotations.*\n +fix +Run "doctor --fix"/);
  expect(stdout).toContain('odd/wipe\\u001b[2J\\u000a');
  expect(stdout).toMatch(/\n4 blind spots\.\n$/);
});

it('passes beside a running daemon, with a control plane', async () => {
  const { simulator, daemon } = await governed('same-turn');
  const { url, apiKey, workspaceId } = await standIn();
  const account = { INTUTIC_CONTROL_PLANE_URL: url, INTUTIC_API_KEY: apiKey, INTUTIC_WORKSPACE_ID: workspaceId };
  const { code, checks } = await doctor(simulator.url, ['--sops', daemon.sops], { env: { ...daemon.env, ...account } });
  expect(checks).toMatchObject({
    intutic: { status: 'ok' },
    rules: { status: 'ok', detail: expect.stringMatching(/ [1-9]\d* built in, 0 from Intutic, 4 from/) },
    store: { status: 'ok', detail: expect.stringContaining('opens') },
  });
  expect(code).toBe(0);
});

it('reports every failed check in one run, and no key', async () => {
  const simulator = await simulate('new-turn', { token: 'right-token' });
  const { url, workspaceId } = await standIn();
  const cwd = scratch({
    'sops/bad.md': '---\ntitle: BLOCK:(rm:No.\n---\n',
    'notes.txt': 'Not a journal. '.repeat(100),
  });
  const env = {
    TRUEFORGE_API_KEY: 'wrong-token',
    INTUTIC_CONTROL_PLANE_URL: url,
    INTUTIC_API_KEY: 'wrong-api-key',
    INTUTIC_WORKSPACE_ID: workspaceId,
    BRIDGE_STORE: 'notes.txt',
    BRIDGE_PROXY_URL: 'http://127.0.0.1:9/v1',
  };
  const { code, checks, stdout } = await doctor(simulator.url, ['--sops', 'sops'], { cwd, env });
  const failed = (text) => ({ status: 'failed', detail: expect.stringContaining(text) });
  expect(checks).toMatchObject({
    trueforge: failed('TRUEFORGE_API_KEY'),
    intutic: failed('INTUTIC_API_KEY'),
    rules: failed('bad.md:2'),
    store: failed('not a trueforge-bridge journal'),
    proxy: failed('No proxy answers at http://127.0.0.1:9 '),
  });
  expect([code, stdout.includes('wrong-')]).toEqual([1, false]);
});

it('fails on a store that could not be made, though the server is clean', async () => {
  const { url } = await simulate('new-turn');
  const run = await doctor(url, [], { cwd: scratch({ file: '' }), env: { BRIDGE_STORE: 'file/bridge.db' } });
  expect(run).toMatchObject({ code: 1, faults: [], checks: { store: { status: 'failed' } } });
});

it.each([
  [['--fix'], { TRUEFORGE_BASE_URL: '' }, 'TRUEFORGE_BASE_URL is not set'],
  [[], { INTUTIC_API_KEY: 'half-set-up' }, 'INTUTIC_WORKSPACE_ID is not set'],
  [['--proxy', 'localhost:4000'], {}, '--proxy must be an http'],
  [['--sessions', '0'], {}, 'Give a whole number'],
  [['--force'], {}, 'with --fix'],
  [['--fix'], {}, 'Nothing was changed. TrueForge did not answer'],
])('refuses %j with %j in one line', async (args, env, message) => {
  const { code, stdout, stderr } = await doctor('http://127.0.0.1:9', args, { env });
  expect([code, stdout, stderr.split('\n')]).toEqual([1, '', [expect.stringContaining(message), '']]);
});

it('reaches exit 0 for an agent with a sandbox by moving its provider behind a running proxy', async () => {
  const simulator = await simulate('new-turn');
  furnish(simulator);
  const proxy = await startProxy();
  provide(simulator, 'custom', proxy.env.BRIDGE_OPENAI_URL, { name: 'simulated' });
  expect(await doctor(simulator.url, ['--fix', '--proxy', proxy.url])).toMatchObject({
    code: 0,
    changes: [{ name: 'support' }, { name: 'simulated' }],
  });
  expect(simulator.setup.providers.get('simulated')).toMatchObject({
    base_url: `${proxy.url}/v1`,
    auth: { api_key: 'key-of-custom-0001' },
  });
});

describe('the check of clients', () => {
  const hoursAgo = (hours) => iso(Date.now() - hours * 3_600_000);
  const byPerson = { settled_by: 'person' };
  const ran = { event: 'observed', finished_at: hoursAgo(1) };
  const overridden = { event: 'alert', type: 'VERDICT_OVERRIDDEN' };

  async function checkOf(events, ...args) {
    const [{ url }, cwd] = [await simulate('new-turn'), scratch()];
    const BRIDGE_STORE = join(cwd, 'bridge.db');
    const store = await openJournal(BRIDGE_STORE, { create: true });
    await store.append(
      events.map((event, place) => allowed('a', { session_id: `s${place}`, at: hoursAgo(1), ...event })),
    );
    await store.close();
    const { code, checks } = await doctor(url, args, { cwd, env: { BRIDGE_STORE } });
    return { code, ...checks.clients };
  }

  it('fails on each sign that one has answered a pause, says what to do, and passes for a later period', async () => {
    const signs = [
      { ...ran, approved: true },
      byPerson,
      { ...byPerson, decision: 'deny' },
      overridden,
      { event: 'alert', type: 'DUPLICATE_ANSWER' },
      { event: 'delivery', outcome: 'deferred', detail: 'Not sent: the session moved on first.' },
    ];
    expect(await checkOf(signs)).toMatchObject({
      code: 1,
      status: 'failed',
      detail: expect.stringMatching(
        /since 2\d{3}-.*sessions: 6, the latest s5 .*holds approve.*approval loop.*address/,
      ),
    });
    expect(await checkOf(signs, '--since', '30m')).toMatchObject({ code: 0, status: 'ok' });
  });

  it("passes over old answers, the bridge's own, and those to a step with a question", async () => {
    const check = await checkOf([
      { ...overridden, at: hoursAgo(25) },
      { ...ran, approved: true, finished_at: hoursAgo(25) },
      ran,
      { ...byPerson, approver: { name: 'ana', via: 'key' } },
      { event: 'delivery', outcome: 'deferred', detail: 'Not sent: the session was halted first.' },
      { event: 'alert', type: 'STALE_PAUSE' },
      { ...ran, approved: true, beside_question: true },
      { ...byPerson, beside_question: true },
    ]);
    expect(check).toMatchObject({ code: 0, status: 'ok' });
  });

  it('says that it could not look, where there is no journal', async () => {
    const { checks } = await doctor((await simulate('new-turn')).url);
    expect(checks.clients).toMatchObject({ status: 'skipped', detail: expect.stringContaining('journal') });
  });
});
