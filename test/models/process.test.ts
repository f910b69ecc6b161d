import { expect, it } from '@jest/globals';
import Database from 'libsql';
import { oneByOne } from '../../fixtures/simulator/index.js';
import { eventually, scratch } from '../support/cli.js';
import { RULES } from '../support/daemon.js';
import { startProxy } from '../support/proxy.js';
import { governed, ran, reaches, standIn } from '../support/world.js';
import { ask, post, shell, traceIdOf } from './clients.js';

const PUBLISH = { name: 'publish_site', input: {} };
const ONE_REFUND = { ...RULES, 'refunds.md': '---\ntitle: Refunds\nmax_calls: refund <= 1\n---\n' };

const firstHold = (server) => eventually(async () => (await server.api('/holds')).body.data[0].hold_id);

it('asks nobody twice and counts nothing twice beside the daemon, though the model always says call_1', async () => {
  const cwd = scratch();
  const [{ simulator, daemon }, proxy] = await Promise.all([
    governed('new-turn', { cwd, rules: ONE_REFUND }),
    startProxy({ cwd, rules: ONE_REFUND }),
  ]);
  /** The model's call comes through the proxy, and TrueForge then pauses on it under the id that it was given. */
  async function throughBoth(tool, meanwhile?) {
    proxy.upstream.play([{ calls: [{ name: tool, input: {}, id: 'call_1' }] }]);
    const [{ calls, traceId }] = await Promise.all([ask(proxy, 'chat', 'streamed'), meanwhile?.()]);
    const session = simulator.run(oneByOne({ tool, input: {}, id: calls[0].id }));
    await reaches(session, 'done');
    expect(ran(session)).toEqual([tool]);
    return traceId;
  }
  const approve = async () => daemon.api(`/holds/${await firstHold(daemon)}/approve`, { json: {} });

  const traces = [await throughBoth('refund'), await throughBoth('refund'), await throughBoth('publish_site', approve)];
  expect(daemon.verdicts()).toMatchObject(traces.map((paired_with) => ({ decision: 'allow', paired_with })));
  const { data } = (await daemon.api('/stats')).body;
  expect(['allow', 'hold'].map((decision) => data.reduce((sum, step) => sum + step[decision], 0))).toEqual([3, 1]);

  simulator.run(oneByOne({ tool: 'publish_site', input: {}, id: 'call_1' }));
  expect(await firstHold(daemon)).toMatch(/^hold_/);
});

it('drains on SIGTERM, and remembers counts and call ids after it', async () => {
  const first = await startProxy({ rules: ONE_REFUND });
  const options = { headers: { 'x-session-id': 'long' } };
  const refund = { calls: [{ name: 'refund', input: {}, id: 'call_1' }] };
  let finish;
  const slow = { ...refund, deliver: (frames, response) => (finish = () => response.end(frames.join(''))) };
  first.upstream.play([{ calls: [PUBLISH] }, slow]);
  const held = ask(first, 'chat', 'streamed');
  await firstHold(first);
  const inFlight = ask(first, 'chat', 'whole', options);
  await eventually(() => expect(finish).toBeDefined());

  const stopped = first.stop();
  expect(await held).toMatchObject({
    calls: [],
    text: expect.stringContaining('waits for approval as hold_'),
  });
  expect((await post(first, 'chat')).status).toBe(503);
  finish();
  expect([(await inFlight).calls, await stopped]).toMatchObject([[{ id: 'call_1' }], 0]);

  const second = await startProxy({ cwd: first.cwd, sops: first.sops });
  expect((await second.trace((await inFlight).traceId)).enforcementAction).toBe('BYPASS');
  expect((await second.api('/holds')).body.data).toMatchObject([{ tool: 'publish_site' }]);
  second.upstream.play([{ calls: [shell('ls', 'call_1')] }, refund]);
  expect((await ask(second, 'chat', 'whole')).calls[0].id).not.toBe('call_1');
  expect((await ask(second, 'chat', 'whole', options)).calls).toEqual([]);
});

it('denies a hold that runs out, and releases nothing that it cannot record', async () => {
  const proxy = await startProxy({ env: { BRIDGE_HOLD_TIMEOUT_MS: '100' } });
  proxy.upstream.play([{ calls: [PUBLISH] }, { calls: [shell('ls')] }]);
  const expired = await ask(proxy, 'responses', 'streamed');
  expect(expired).toMatchObject({ calls: [], text: expect.stringContaining('The hold timed out') });
  expect(await proxy.trace(expired.traceId)).toMatchObject({ code: 'HOLD_EXPIRED', attempts: 1 });

  const store = new Database(proxy.env.BRIDGE_STORE, { timeout: 5000 });
  store.exec("CREATE TRIGGER full BEFORE INSERT ON entries BEGIN SELECT RAISE(ABORT, 'disk full'); END");
  const { error, wire, traceId } = await ask(proxy, 'chat', 'streamed');
  expect([error.type, wire.includes('shell')]).toEqual(['GOVERNANCE_UNAVAILABLE', false]);

  store.exec('DROP TRIGGER full');
  store.close();
  expect(await proxy.trace(traceId)).toMatchObject({ enforcementAction: 'KILL', rawInputTokens: 1200 });
  await proxy.stop();
});

it("serves nothing before the control plane's rules load, and then asks its hook gate", async () => {
  const controlPlane = await standIn({
    hookGate: ({ toolInput }) => ({ allowed: toolInput.command !== 'id', reason: 'No.' }),
  });
  controlPlane.fail('rules', '502');
  const proxy = await startProxy({ local: false, ready: false, env: controlPlane.env });
  const early = await post(proxy, 'chat');
  expect([early.status, proxy.upstream.requests]).toEqual([503, []]);
  expect((await proxy.trace(traceIdOf(early))).code).toBe('GOVERNANCE_UNAVAILABLE');

  controlPlane.recover();
  await eventually(() => expect(proxy.logs('ready')).toHaveLength(1));
  proxy.upstream.play([{ calls: [shell('pwd'), shell('id')] }, { calls: [shell('ls')] }]);
  const { calls, traceId } = await ask(proxy, 'gemini', 'streamed');

  expect(calls).toMatchObject([{ input: { command: 'ls' } }]);
  expect((await proxy.verdicts(traceId)).map(({ code }) => code)).toEqual(['ASK_AGAIN', 'HOOK_GATE', 'ALLOWED']);

  proxy.upstream.play([{ calls: [shell('mkfs.ext4 /dev/sda1')] }, { calls: [shell('ls')] }]);
  const wiping = await ask(proxy, 'gemini', 'streamed');
  expect((await proxy.verdicts(wiping.traceId))[0]).toMatchObject({ decision: 'deny', rule_id: 'baseline-wipe-disk' });
  await proxy.stop();
});
