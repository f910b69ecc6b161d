import { join } from 'node:path';
import { describe, expect, it } from '@jest/globals';
import { CONTRACTS, oneByOne } from '../../fixtures/simulator/index.js';
import { iso } from '../../src/core/records.js';
import { openJournal } from '../../src/journal/store/open.js';
import { allow, apiOf, deny, MESSAGE } from '../live/api.js';
import { asked, gatewayTo, specWith, unbroken } from '../live/gateway-support.js';
import { simulatedTarget, useTarget } from '../live/targets.js';
import { shell } from '../live/tools.js';
import { cli, eventually, scratch } from '../support/cli.js';
import { doctor } from '../support/doctor.js';
import { simulate } from '../support/world.js';

describe.each(CONTRACTS)('doctor beside a gateway to a %s server', (contract) => {
  const target = useTarget(() => simulatedTarget({ contract }));

  it("passes on users' confirmations and denials, and names a turn that went round the gateway", async () => {
    const serve = await gatewayTo(target);
    const examine = () => doctor(target.url, [], { cwd: serve.cwd, env: serve.env });
    const { session, stream } = await serve.chat(oneByOne(shell('ls'), shell('pwd')), { spec: specWith(undefined) });
    await session.answer((await asked(stream)).turn, [allow('call_1')]);
    await eventually(() => expect(serve.verdicts()).toHaveLength(2));
    await session.answer(await session.paused(), [deny('call_2')]);
    await session.ended();
    await unbroken((await serve.chat(oneByOne(shell('ls'), shell('rm -rf data')))).stream);
    expect((await examine()).checks).toMatchObject({
      clients: { status: 'ok' },
      gateway: { status: 'ok', detail: expect.stringMatching(/^No turn .*read: 2\)\.$/) },
    });

    const direct = await serve.chat([{ content: 'Hello.' }]);
    await unbroken(direct.stream);
    const { data: turn } = await apiOf(target.url).session(direct.session.id).startTurn([MESSAGE]);
    const { code, checks } = await examine();
    expect([code, checks.gateway.status]).toEqual([1, 'failed']);
    expect(checks.gateway.detail.match(/turn \S+ of session \S+/g)).toEqual([
      `turn ${turn.id} of session ${direct.session.id}`,
    ]);
  });

  it('is told of a call that waits for its user, by `holds approve` and by `log`', async () => {
    const serve = await gatewayTo(target);
    const run = async (...args) => (await cli(args, { cwd: serve.cwd, env: serve.env })).stdout;
    await serve.chat(oneByOne(shell('bounce web')), { spec: specWith(undefined) });
    const holdId = await eventually(() => serve.verdicts()[0].hold_id);
    expect(await run('holds', 'approve', holdId)).toContain('runs only if the chat user now confirms it');
    expect(await run('log')).toMatch(/ALLOW .*bounce web.*runs only if the chat user confirms it/);
  });
});

const minutesAgo = (minutes) => iso(Date.now() - minutes * 60_000);
const claim = (session_id, at) => ({ event: 'claim', at, session_id, claim_id: at, owner: 'gateway-1', agent: null });

async function examined(simulator, events) {
  const BRIDGE_STORE = join(scratch(), 'bridge.db');
  const store = await openJournal(BRIDGE_STORE, { create: true });
  await store.append(events);
  await store.close();
  return doctor(simulator.url, [], { env: { BRIDGE_STORE } });
}

describe.each(CONTRACTS)('doctor on a %s server', (contract) => {
  it("passes over turns from before the gateway's first use, and does not blame a client for a gateway's crash", async () => {
    const simulator = await simulate(contract);
    await simulator.run([], { ageMs: 60 * 60_000 }).until('done');
    const lost = await simulator.run([]).until('done');
    const { checks } = await examined(simulator, [claim(lost.id, minutesAgo(10))]);
    expect(checks.gateway.status).toBe('ok');
    expect(checks.gateway.detail).toMatch(`cannot say who started turn ${lost.turns[0].id} of session ${lost.id} at `);
  });

  it('takes sign-in for a blind spot only while no gateway is in use', async () => {
    const simulator = await simulate(contract, { oidcRole: 'admin' });
    const inUse = await examined(simulator, [claim('other', minutesAgo(10))]);
    expect(inUse.gaps.filter(({ kind }) => kind === 'hidden_sessions')).toMatchObject([
      { severity: 'note', reason: expect.stringContaining('the gateway governs each user') },
    ]);
    const longOff = await examined(simulator, [claim('other', minutesAgo(8 * 24 * 60))]);
    expect(longOff.faults).toMatchObject([{ kind: 'hidden_sessions', fix: expect.stringContaining('gateway') }]);
    expect(longOff.checks.gateway.status).toBe('skipped');
  });
});

it("passes over a schedule's turn, but not a client's next one in that session", async () => {
  const simulator = await simulate('same-turn');
  const session = await simulator.run([], { scheduled: true }).until('done');
  await session.send().until('done');
  const { checks } = await examined(simulator, [claim('other', minutesAgo(10))]);
  expect(checks.gateway.detail.match(/(?<=turn )\S+(?= of)/g)).toEqual([session.turns[1].id]);
});

it("takes a turn for the bridge's own answer when the reply to that was lost", async () => {
  const simulator = await simulate('new-turn');
  const session = await simulator.run(oneByOne(shell('ls'))).until('paused');
  await session.allow().until('done');
  const about = { at: minutesAgo(1), session_id: session.id };
  const paused = session.turns[0].id;
  const before = [claim(session.id, minutesAgo(2)), { event: 'client_turn', ...about, turn_id: paused }];
  const statusWith = async (...more) => (await examined(simulator, [...before, ...more])).checks.gateway.status;
  expect([await statusWith(), await statusWith({ event: 'intent', ...about, targets: [paused] })]).toEqual([
    'failed',
    'ok',
  ]);
});
