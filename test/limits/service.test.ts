import { writeFileSync } from 'node:fs';
import { expect, it } from '@jest/globals';
import { oneByOne, together } from '../../fixtures/simulator/index.js';
import { bearer, HELD, newKey } from '../models/budget-race.js';
import { GITHUB_TOKEN } from '../models/clients.js';
import { eventually, jsonLines } from '../support/cli.js';
import { holdIds, logsCodes } from '../support/holds.js';
import { startProxy } from '../support/proxy.js';
import { governed, reaches } from '../support/world.js';
import { DAILY, raceForLimit, refund, request } from './race.js';

const paused = (amount, more = {}) => ({ tool: 'refund', input: { amount, customer: 'c1' }, ...more });
const paid = (simulator) =>
  simulator.executions.filter(({ tool }) => tool === 'refund').map(({ input }) => input.amount);
const REVIEW = { 'review.md': '---\nreview_before: refund\nwhen: input.amount > 500\n---\n' };

/** The decisions on one answer's calls. */
async function decisions(proxy, calls, body?, headers?) {
  proxy.upstream.play([{ calls }, { text: 'Right.' }]);
  return (await proxy.verdicts(await request(proxy, body, headers))).flatMap(({ decision }) => decision ?? []).join();
}

it('holds a limit among proxies that share a store', () => raceForLimit());

it.each(['new-turn', 'same-turn'])('holds a limit across %s sessions, holds and a crash', async (contract) => {
  const { simulator, daemon } = await governed(contract, { rules: { ...DAILY, ...REVIEW } });
  const large = simulator.run(oneByOne(paused(1000)));
  const [hold] = await holdIds(daemon, large);
  const sessions = Array.from({ length: 6 }, () => simulator.run(together(paused(150), paused(150))));
  for (const session of sessions) await reaches(session, 'done');
  expect(paid(simulator)).toEqual(Array(6).fill(150));

  await daemon.stop('SIGKILL');
  const next = await daemon.restart();
  await logsCodes(next, simulator.run(oneByOne(paused(100.01), paused(100))), ['SOP_RULE', 'ALLOWED']);
  expect(await next.cli('holds', 'approve', hold)).toMatchObject({ code: 0 });
  await logsCodes(next, large, ['HOLD_APPROVED']);
  await logsCodes(next, simulator.run(oneByOne(paused(0.01))), ['SOP_RULE']);
});

it('frees what a denied hold had taken, counts a call that never paused, and keeps no secret', async () => {
  const { simulator, daemon } = await governed('new-turn', { rules: { ...DAILY, ...REVIEW } });
  const of = (amount, more?) => paused(amount, { input: { amount, customer: GITHUB_TOKEN }, ...more });
  const large = simulator.run(oneByOne(of(2000)));
  await daemon.cli('holds', 'deny', ...(await holdIds(daemon, large)));
  await logsCodes(daemon, large, ['HELD', 'HOLD_DENIED']);
  const session = simulator.run(oneByOne(of(1600, { unlisted: true }), of(401), of(400)));
  await logsCodes(daemon, session, ['SOP_RULE', 'ALLOWED']);
  expect(JSON.stringify(await daemon.journal())).not.toMatch(new RegExp(GITHUB_TOKEN, 'i'));
});

it('counts once a call that both the proxy and the watcher see', async () => {
  const { simulator, daemon } = await governed('new-turn', { rules: DAILY });
  const proxy = await startProxy({ rules: DAILY, env: { BRIDGE_STORE: daemon.store } });
  const ids = ['a', 'b', 'c'].map((letter) => `call_${letter.repeat(24)}`);
  expect(
    await decisions(
      proxy,
      ids.map((id) => refund(600, 'c1', id)),
    ),
  ).toBe('allow,allow,allow');
  await daemon.api('/halts');

  const [a, b, c] = ids.map((id) => paused(600, { id }));
  const session = simulator.run([...together(a, b).slice(0, 1), ...oneByOne({ ...c, unlisted: true })]);
  await reaches(session, 'done');
  await eventually(() => expect(daemon.logs('observed')).toMatchObject([{ paired_with: expect.any(String) }]));
  expect(paid(simulator)).toEqual([600, 600, 600]);
  expect([await decisions(proxy, [refund(201)]), await decisions(proxy, [refund(200)])]).toEqual(['deny', 'allow']);
  const backtest = await daemon.cli('policy', 'backtest', '--sops', daemon.sops, '--json');
  expect(jsonLines(backtest.stdout).at(-1)).toMatchObject({ verdicts: 5, changed: 0, observed: 0, refused: 0 });
});

it("charges none of an answer's calls unless all of them go", async () => {
  const proxy = await startProxy({ rules: DAILY });
  expect(await decisions(proxy, [refund(1500), refund(501)])).toBe('deny,deny');
  expect(await decisions(proxy, [refund(1500), refund(500)])).toBe('allow,allow');
});

it('counts by session in the proxy: a named one from the journal, and any other from its own messages', async () => {
  const proxy = await startProxy({ rules: { 'sum.md': '---\nmax_sum: refund.amount <= 100\n---\n' } });
  const earlier = { id: 'x', type: 'function', function: { name: 'refund', arguments: '{"amount":60}' } };
  const messages = [
    { role: 'assistant', tool_calls: [earlier] },
    { role: 'tool', tool_call_id: 'x', content: 'ok' },
  ];
  const answers = [];
  for (const [body, session] of [[{}], [{}], [{ messages }], [{}, 's1'], [{}, 's1'], [{}, 's2']])
    answers.push(await decisions(proxy, [refund(60)], body, session && { 'x-session-id': session }));
  expect(answers).toEqual(['allow', 'allow', 'deny', 'allow', 'deny', 'allow']);
});

it("takes a key's member for the proxy's user, and a session's creator for the watcher's", async () => {
  const exempting = (user) => ({ 'no.md': `---\ndeny_tools: refund\nwhen: user != "${user}"\n---\n` });
  const proxy = await startProxy({ rules: exempting('ana'), env: HELD });
  const [ana, bo] = [bearer(await newKey(proxy, 'k1', '--member', 'ana')), bearer(await newKey(proxy, 'bo'))];
  expect([await decisions(proxy, [refund(1)], {}, ana), await decisions(proxy, [refund(1)], {}, bo)]).toEqual([
    'allow',
    'deny',
  ]);
  expect(proxy.logs('verdict').map(({ user }) => user)).toEqual(['ana', 'bo']);

  const { simulator, daemon } = await governed('new-turn', { rules: exempting('trueforge-default') });
  await logsCodes(daemon, simulator.run(oneByOne(paused(1))), ['ALLOWED']);
  expect(daemon.verdicts()).toMatchObject([{ user: 'trueforge-default' }]);
});

it("keeps a member's count through a new key and a new token", async () => {
  const rules = { 'sum.md': '---\nmax_sum: refund.amount <= 100\nper: user\nwindow: 24h\n---\n' };
  const first = await startProxy({ rules, env: HELD });
  const keys = [await newKey(first, 'old', '--member', 'ana'), await newKey(first, 'new', '--member', 'ana')];
  expect(await decisions(first, [refund(60)], {}, bearer(keys[0]))).toBe('allow');
  await first.stop();

  writeFileSync(`${first.env.BRIDGE_STORE}.token`, 'n'.repeat(64));
  const second = await startProxy({ rules, env: HELD, cwd: first.cwd });
  expect(await decisions(second, [refund(41)], {}, bearer(keys[1]))).toBe('deny');
  expect(await decisions(second, [refund(40)], {}, bearer(keys[1]))).toBe('allow');
});
