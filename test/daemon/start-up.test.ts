import { once } from 'node:events';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { describe, expect, it } from '@jest/globals';
import { oneByOne, shell } from '../../fixtures/simulator/index.js';
import { baselineIds } from '../../src/policy/baseline.js';
import { cli, eventually, scratch } from '../support/cli.js';
import { startDaemon } from '../support/daemon.js';
import { created, done } from '../support/wire.js';
import { governed, ran, reaches, readiness, simulate, standIn } from '../support/world.js';

const KEY = 'not-a-real-key-4711';
const NOWHERE = 'http://127.0.0.1:9';
const VALID = {
  TRUEFORGE_BASE_URL: NOWHERE,
  TRUEFORGE_API_KEY: KEY,
  INTUTIC_CONTROL_PLANE_URL: NOWHERE,
  INTUTIC_API_KEY: KEY,
  INTUTIC_WORKSPACE_ID: 'ws_1',
  BRIDGE_PORT: '0',
};

/** Expects `run` to stop by itself, naming the cause, with no stack trace and no key. */
async function refuses(env, cause, { args = [], files } = {}) {
  const { code, stdout, stderr } = await cli(['run', ...args], { cwd: scratch(files), env: { ...VALID, ...env } });
  expect(stderr).toMatch(cause);
  expect(stdout + stderr).not.toMatch(/\n\s+at /);
  expect(stdout + stderr).not.toContain(KEY);
  expect(code).toBe(1);
}

const becomes = (daemon, state) => eventually(async () => expect(await readiness(daemon)).toMatch(state));

describe('refuses to start', () => {
  it.each([
    ['TRUEFORGE_BASE_URL', undefined, 'is not set'],
    ['TRUEFORGE_BASE_URL', ' ', 'is not set'],
    ['TRUEFORGE_BASE_URL', 'localhost:8790', 'must be an http:// or https:// URL'],
    ['TRUEFORGE_BASE_URL', `http://me:${KEY}@127.0.0.1:9`, 'must be .* with no credentials'],
    ['TRUEFORGE_API_KEY', `Bearer ${KEY}`, 'must be one word'],
    ['TRUEFORGE_API_KEY_FILE', KEY, 'names cannot be read'],
    ['TRUEFORGE_SESSION_IDS', ', ,', 'names no session'],
    ['INTUTIC_API_KEY', '', 'is not set.*--local'],
    ['INTUTIC_WORKSPACE_ID', undefined, 'is not set.*--local'],
    ['INTUTIC_CONTROL_PLANE_URL', KEY, 'must be an http:// or https:// URL'],
    ['BRIDGE_PORT', '65536', 'must be a whole number from 0 to 65535'],
    ['BRIDGE_GATE_DEADLINE_MS', '10s', 'must be a whole number'],
    ['BRIDGE_HOLD_TIMEOUT_MS', '0', 'must be a whole number from 1'],
    ['BRIDGE_HOOK_GATE', 'off', 'must be true or false'],
    ['BRIDGE_STORE', `mysql://me:${KEY}@127.0.0.1:9/db`, 'is not a path'],
  ])('when %s is %j', (name, value, cause) => refuses({ [name]: value }, new RegExp(`${name} ${cause}.*\n$`)));

  it('on a broken local rule', () => {
    const files = { '.intutic/sops/broken.md': '---\ntitle: BLOCK:shell WHERE (rm:No.\n---\n' };
    return refuses({}, /broken\.md:2/, { files });
  });

  it('on a rules folder that is not there', () =>
    refuses({}, /no-such-folder/, { args: ['--sops', 'no-such-folder'] }));

  it.each([
    ['the key', KEY],
    ['a request with no key', undefined],
  ])('when TrueForge rejects %s', async (what, TRUEFORGE_API_KEY) => {
    const { url } = await simulate('new-turn', { token: 'another' });
    const cause = new RegExp(`^TrueForge rejected ${what}.*TRUEFORGE_API_KEY`);
    await refuses({ TRUEFORGE_BASE_URL: url, TRUEFORGE_API_KEY }, cause, { args: ['--local'] });
  });

  it('when Intutic rejects the key, even if it echoes it', async () => {
    const controlPlane = await standIn();
    controlPlane.fail('rules', { status: 401, body: { error: `Unknown key ${KEY}` } });
    await refuses({ INTUTIC_CONTROL_PLANE_URL: controlPlane.url }, /^Intutic rejected the API key.*INTUTIC_API_KEY/);
  });

  it('on the store or the port of another daemon, which carries on', async () => {
    const { simulator, daemon } = await governed('new-turn');
    const [{ port }] = daemon.logs('listening');
    await refuses({ BRIDGE_STORE: daemon.store }, /Another bridge .*bridge\.db.*BRIDGE_STORE/);
    await refuses({ BRIDGE_PORT: String(port) }, new RegExp(`Port ${port} .* in use.*BRIDGE_PORT`));
    await reaches(simulator.run(oneByOne(shell('ls'))), 'done');
  });
});

describe('is alive but not ready', () => {
  it('until TrueForge is up, however its URL was pasted, and logs that once', async () => {
    const simulator = await simulate('new-turn', { token: KEY });
    const session = await simulator.run(oneByOne(shell('ls'))).until('paused');
    await simulator.stop();
    const daemon = await startDaemon(` ${simulator.url}/api/v1/ `, { ready: false, env: { TRUEFORGE_API_KEY: KEY } });
    await becomes(daemon, /^503 .*TrueForge did not answer at TRUEFORGE_BASE_URL/);
    expect((await daemon.get('/healthz')).status).toBe(200);

    await simulator.start();
    await reaches(session, 'done');
    await becomes(daemon, /^200/);
    expect(daemon.logs('not_ready')).toMatchObject([{ level: 'error', subject: 'trueforge' }]);
    expect(daemon.process.stdout).not.toContain(KEY);
  });

  it('until a rejected key file is renewed', async () => {
    const { url } = await simulate('new-turn', { token: 'another' });
    const env = { TRUEFORGE_API_KEY_FILE: join(scratch({ key: KEY }), 'key') };
    await becomes(await startDaemon(url, { ready: false, env }), /^503 .*TrueForge rejected the key/);
  });

  it('with no rules and no hook gate', async () => {
    const env = { ...(await standIn()).env, BRIDGE_HOOK_GATE: 'false' };
    const rules = { 'off.md': `---\nbaseline_off: ${baselineIds().join(', ')}\n---\n` };
    const { daemon } = await governed('new-turn', { rules, local: false, ready: false, env });
    await becomes(daemon, /^503 .*There are no rules/);
    expect(daemon.logs('not_ready')).toMatchObject([{ subject: 'rules' }]);
  });

  it('when no named session can be read, and answers no other', async () => {
    const { simulator, daemon } = await governed('new-turn', { ready: false, env: { TRUEFORGE_SESSION_IDS: 'typo' } });
    const other = await simulator.run(oneByOne(shell('ls'))).until('paused');
    await becomes(daemon, /^503 .*No session of TRUEFORGE_SESSION_IDS can be read/);
    expect(daemon.logs('session_problem')).toMatchObject([{ msg: expect.stringContaining('Session typo') }]);
    expect(ran(other)).toEqual([]);
  });

  it('while a pause has an unknown shape, and sends nothing', async () => {
    const session = { id: 's1', updated_at: new Date().toISOString() };
    const events = [{ turn_id: 't1', event: done([{ type: 'budget.required' }]) }];
    const methods = new Set();
    const server = createServer(({ method, url }, response) => {
      methods.add(method);
      response.end(JSON.stringify({ data: url.includes('/events') ? events : [session] }));
    });
    await once(server.listen(0, '127.0.0.1').unref(), 'listening');
    const daemon = await startDaemon(`http://127.0.0.1:${server.address().port}`, { ready: false });
    await becomes(daemon, /^503 .*Session s1 .*unknown shape.*budget\.required/);

    events.unshift(...[done(), created()].map((event) => ({ turn_id: 't2', event })));
    session.updated_at = new Date().toISOString();
    await becomes(daemon, /^200/);
    expect(daemon.logs('alert')).toMatchObject([{ level: 'error', type: 'UNKNOWN_PAUSE_SHAPE' }]);
    expect([...methods]).toEqual(['GET']);
    server.close().closeAllConnections();
  });
});

it.each([
  ['TrueForge', 'SIGTERM', true, /TrueForge did not answer/],
  ['its rules', 'SIGINT', false, /rules have not loaded/],
])('exits 0 while it waits for %s, on %s', async (_name, signal, local, waiting) => {
  const daemon = await startDaemon(NOWHERE, { local, ready: false, env: VALID });
  await becomes(daemon, waiting);
  expect([await daemon.stop(signal), daemon.process.stderr, daemon.logs().at(-1).event]).toEqual([0, '', 'stopped']);
});
