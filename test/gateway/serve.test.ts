import { describe, expect, it } from '@jest/globals';
import { CONTRACTS, oneByOne, shell } from '../../fixtures/simulator/index.js';
import { apiOf, sendRaw } from '../live/api.js';
import { openSession, saying } from '../live/server-cases.js';
import { cli, eventually, jsonLines, startCli } from '../support/cli.js';
import { startServe } from '../support/serve.js';
import { ran, reaches, readiness, simulate, standIn } from '../support/world.js';
import { listening } from './support.js';

const SPEC = { model: { name: 'simulated/scripted' }, mcp_servers: [{ name: 'ops', preload: true }] };
const PORTS = { BRIDGE_PORT: '0', BRIDGE_GATEWAY_PORT: '0', BRIDGE_PROXY_PORT: 'off' };

const statusesAt = (url, paths, headers = {}) =>
  Promise.all(paths.map(async (path) => (await sendRaw(url, 'GET', path, { headers })).status));

describe.each(CONTRACTS)('%s', (contract) => {
  it('makes a tool pause that the spec of a client would have let run, and blocks it', async () => {
    const simulator = await simulate(contract);
    const serve = await startServe(simulator.url);
    const mcp_servers = [{ name: 'ops', preload: true, require_approval_for_tools: [] }];
    const session = await openSession(apiOf(serve.gatewayUrl), { spec: { ...SPEC, mcp_servers } });
    await session.startTurn(saying(simulator.promptFor(oneByOne({ tool: 'wipe_disk', unlisted: true }, shell('ls')))));
    await reaches(simulator.session(session.id), 'done');
    expect(ran(simulator.session(session.id))).toEqual(['ls']);
  });

  it('is ready with no watcher under sign-in, where each user acts as themselves', async () => {
    const simulator = await simulate(contract);
    const [first, second] = [simulator.logIn('first'), simulator.logIn('second')];
    const serve = await startServe(simulator.url);
    expect(serve.logs('watcher_off')).toHaveLength(1);
    expect(await readiness(serve)).toMatch(/^200/);

    const { path } = await openSession(apiOf(serve.gatewayUrl, first.cookie), { spec: SPEC });
    const statusFor = async (headers) =>
      (await apiOf(serve.gatewayUrl, headers).request('GET', `${path}/turns`)).status;
    expect(await Promise.all([first.bearer, second.bearer, {}].map(statusFor))).toEqual([200, 403, 401]);

    const checks = jsonLines((await serve.cli('doctor', '--json')).stdout);
    expect(checks).toContainEqual(
      expect.objectContaining({ name: 'watcher', detail: expect.stringContaining('is off') }),
    );
  });
});

it('serves each adapter on its own port, and the console and API on neither', async () => {
  const simulator = await simulate('new-turn');
  const serve = await startServe(simulator.url, { proxy: true });
  const token = { authorization: `Bearer ${serve.token()}` };
  const own = ['/console.js', '/api/holds', '/metrics'];
  expect(await statusesAt(serve.url(), own, token)).toEqual([200, 200, 200]);
  expect(await statusesAt(serve.gatewayUrl, own, token)).toEqual([404, 404, 404]);
  expect(await statusesAt(serve.proxyUrl, ['/', ...own], token)).toEqual([404, 404, 404, 404]);
  expect(await statusesAt(serve.proxyUrl, ['/health', '/healthz', '/readyz', '/upstreams'])).toEqual([
    200, 200, 200, 200,
  ]);
  expect(await statusesAt(serve.url(), ['/upstreams', '/v1/models', '/api/v1/sessions'], token)).toEqual([
    404, 404, 404,
  ]);
  expect(await (await fetch(serve.gatewayUrl)).text()).toContain('<title>TrueForge</title>');
});

it('runs the proxy alone when no TrueForge is named, and judges calls on its port', async () => {
  const serve = await startServe(undefined, { proxy: true });
  expect(serve.gatewayUrl).toBeUndefined();
  serve.upstream.play([{ calls: [{ name: 'wipe_disk', input: {} }] }]);
  const reply = await fetch(`${serve.proxyUrl}/v1/chat/completions`, {
    method: 'POST',
    headers: { authorization: 'Bearer made-up', 'content-type': 'application/json' },
    body: JSON.stringify({ model: 'gpt-4o', messages: [{ role: 'user', content: 'Clean up' }] }),
  });
  expect(await reply.text()).toContain('Disks are wiped by people.');
});

it('is found by the commands, with its other ports off', async () => {
  const simulator = await simulate('new-turn');
  const serve = await startServe(simulator.url, { env: { BRIDGE_GATEWAY_PORT: 'OFF' } });
  expect([serve.gatewayUrl, serve.proxyUrl]).toEqual([undefined, undefined]);
  const tail = startCli(['tail'], serve);
  await eventually(async () => expect(await (await serve.get('/metrics')).text()).toMatch(/stream_readers 1$/m));
  simulator.run(oneByOne(shell('rm -rf /')));
  await eventually(() => expect(tail.stdout).toContain('rm -rf /'));
  tail.child.kill();
  await tail.exited;

  const said = async () => jsonLines((await serve.cli('doctor', '--json')).stdout).find(({ name }) => name === 'serve');
  expect(await said()).toMatchObject({ status: 'ok', detail: expect.stringContaining(serve.url()) });
  await simulator.stop();
  await eventually(async () => expect(await readiness(serve)).toMatch(/^503/));
  expect(await said()).toMatchObject({ status: 'failed', detail: expect.stringContaining('did not answer') });
});

it('follows TrueForge while the watcher is off, and starts the watcher when sign-in goes', async () => {
  const simulator = await simulate('new-turn', { oidc: true });
  await simulator.stop();
  const serve = await startServe(simulator.url, { ready: false });
  await eventually(async () => expect(await readiness(serve)).toMatch(/^503.*did not answer/));
  await simulator.start();
  await eventually(async () => expect(await readiness(serve)).toMatch(/^200/));
  simulator.settings.oidc = false;
  const session = simulator.run(oneByOne(shell('ls')));
  await reaches(session, 'done');
});

it('uses Intutic when its key is set, unless it is told to stay local', async () => {
  const { env } = await standIn();
  const modeOf = async (options) => (await startServe(undefined, options)).logs('listening')[0].mode;
  expect(await modeOf({ local: false })).toBe('local');
  expect(await modeOf({ local: false, env })).toBe('control plane');
  expect(await modeOf({ local: true, env: { INTUTIC_WORKSPACE_ID: 'ws' } })).toBe('local');
});

it('stops with the cause and the fix when it is set up wrongly', async () => {
  const simulator = await simulate('new-turn', { oidc: true });
  const taken = new URL((await listening()).url).port;
  for (const [env, words] of [
    [{ INTUTIC_WORKSPACE_ID: 'ws' }, /INTUTIC_API_KEY is not set.*--local/],
    [{ BRIDGE_GATEWAY_PORT: 'none' }, /BRIDGE_GATEWAY_PORT must be .* or off/],
    [{ BRIDGE_GATEWAY_PORT: taken }, /is in use. Set BRIDGE_GATEWAY_PORT/],
    [{ BRIDGE_GATEWAY_EXTRA_WRITES: 'PUT /a, /b' }, /Entry 2 of BRIDGE_GATEWAY_EXTRA_WRITES/],
    [{ TRUEFORGE_API_KEY: 'wrong' }, /rejected the key/],
    [{ BRIDGE_GATEWAY_PORT: 'off' }, /rejected a request with no key/],
  ]) {
    const { code, stderr } = await cli(['serve'], { env: { ...PORTS, TRUEFORGE_BASE_URL: simulator.url, ...env } });
    expect([code, stderr]).toEqual([1, expect.stringMatching(words)]);
  }
});
