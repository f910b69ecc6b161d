import { afterEach, expect, it, jest } from '@jest/globals';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { eventually } from '../support/cli.js';
import { controlPlane, gateWith, outcome, sop } from '../sdk/support.js';

const DAILY = 'max_sum: refund.amount <= 2000\nper: input.customer\nwindow: 24h';
const HOUR = 3_600_000;

afterEach(() => void jest.restoreAllMocks());

const refund = (gate, amount, customer: unknown = 'c1', context = {}) =>
  outcome(gate.guard('refund', { amount, customer }, context));

function clock() {
  const start = Date.now();
  const now = jest.spyOn(Date, 'now').mockReturnValue(start);
  return (ms) => now.mockReturnValue(start + ms);
}

/** A gate whose holds wait until the test answers them. */
function asking(rules, config = {}) {
  const answers = [];
  const onHold = () => new Promise((resolve) => answers.push(resolve));
  const answer = async (at, approved) =>
    (await eventually(() => (expect(answers[at]).toBeDefined(), answers[at])))(approved);
  return { ...gateWith(rules, { onHold, ...config }), answer };
}

it('adds up each customer across sessions, and does not count what it refuses', async () => {
  const { gate, verdicts } = gateWith(DAILY);
  expect(await refund(gate, 1500, 'c1', { sessionId: 'a' })).toBe('allowed');
  expect(await refund(gate, 501, 'c1', { sessionId: 'b' })).toBe('SOP_RULE');
  expect(await refund(gate, 2000, 'c2', { sessionId: 'b' })).toBe('allowed');
  expect(await refund(gate, 500, 'c1', { sessionId: 'c' })).toBe('allowed');
  expect(await refund(gate, 0.01)).toBe('SOP_RULE');
  await gate.flush();
  expect(verdicts[1]).toMatchObject({
    rule_id: 'rules.max_sum',
    reason: expect.stringContaining('refund.amount to 2001, over its limit of 2000 in 24h for this input.customer'),
  });
});

it('adds decimals exactly', async () => {
  const { gate } = gateWith('max_sum: refund.amount <= 0.3');
  const outcomes = [];
  for (const amount of [0.1, 0.2, 0, 1e-7, 5e-324]) outcomes.push(await refund(gate, amount));
  expect(outcomes).toEqual(['allowed', 'allowed', 'allowed', 'SOP_RULE', 'SOP_RULE']);
});

it.each([[undefined], [null], [-1], ['5'], [[5]], [true], [1e21]])('blocks the amount %j', async (amount) => {
  expect(await refund(gateWith(DAILY).gate, amount)).toBe('SOP_RULE');
});

it('blocks a call that does not say whose count it is', async () => {
  const { gate } = gateWith(DAILY);
  await expect(gate.guard('refund', { amount: 1 })).rejects.toThrow('is limited per input.customer');
  expect(await refund(gate, 1, { id: 1 })).toBe('SOP_RULE');
});

it.each([
  [42, '42'],
  ['Ann@example.com', ' ann@EXAMPLE.com'],
  ['c1', ['c1']],
])('gives no fresh count for writing %j as %j', async (one, other) => {
  const { gate } = gateWith(DAILY);
  expect([await refund(gate, 2000, one), await refund(gate, 1, other)]).toEqual(['allowed', 'SOP_RULE']);
});

it.each([
  ['billing.refund.payment.amount', 'billing.refund', { payment: { amount: 3 } }],
  ['mcp__shop__Refund.lines.0.Net', 'mcp__shop__refund', { lines: [{ Net: 3 }] }],
  ['action:deploy.replicas', 'shell', { command: 'kubectl apply -f x', replicas: 3 }],
])('finds %s', async (subject, tool, input) => {
  const { gate } = gateWith(`max_sum: ${subject} <= 5`);
  const guard = () => outcome(gate.guard(tool, input));
  expect([await guard(), await guard(), await outcome(gate.guard('other', {}))]).toEqual([
    'allowed',
    'SOP_RULE',
    'allowed',
  ]);
});

it('frees each call when it leaves the window, and not before', async () => {
  const at = clock();
  const { gate } = gateWith(DAILY);
  await refund(gate, 1200);
  at(10 * HOUR);
  await refund(gate, 800);
  at(24 * HOUR - 1);
  expect(await refund(gate, 1)).toBe('SOP_RULE');
  at(24 * HOUR);
  expect([await refund(gate, 1201), await refund(gate, 1200)]).toEqual(['SOP_RULE', 'allowed']);
});

it.each([
  ['per: all', [{ sessionId: 'a' }, { sessionId: 'b' }], 'SOP_RULE'],
  ['window: 1h', [{ sessionId: 'a' }, { sessionId: 'b' }], 'allowed'],
  ['window: 1h', [{ sessionId: 'a' }, { sessionId: 'a' }], 'SOP_RULE'],
  ['per: user', [{ user: 'ana', sessionId: 'a' }, { user: 'ana' }], 'SOP_RULE'],
  ['per: user', [{ user: 'ana' }, { user: 'bo' }], 'allowed'],
  ['per: user', [{ sessionId: 'a' }, { sessionId: 'b' }], 'SOP_RULE'],
  ['per: [agent, input.customer]', [{ agent: 'a' }, { agent: 'b' }], 'allowed'],
  ['per: all\nwhen: user != "ana"', [{ user: 'ana' }, { user: 'bo' }], 'allowed'],
  ['per: all\nwhen: user != "ana"', [{}, { user: 'bo' }], 'SOP_RULE'],
])('counts calls with %j: %j', async (keys, [first, second], expected) => {
  const { gate } = gateWith(`max_calls: refund <= 1\n${keys}`);
  expect([await refund(gate, 1, 'c', first), await refund(gate, 1, 'c', second)]).toEqual(['allowed', expected]);
});

it.each([false, true])('is exact among parallel calls (with a hook gate: %s)', async (hookGate) => {
  const { gate } = gateWith(DAILY, {}, hookGate ? (await controlPlane()).client : undefined);
  const all = Array.from({ length: 40 }, (_, at) => refund(gate, 99.99, 'c1', { sessionId: `s${at}` }));
  expect((await Promise.all(all)).filter((each) => each === 'allowed')).toHaveLength(20);
});

it('takes back a call that never ran, and counts one that ran unasked', async () => {
  const { gate } = gateWith(DAILY);
  const input = { amount: 2000, customer: 'c1' };
  await gate.guard('refund', input, { outcomeKey: 'a' });
  gate.withdraw({ outcomeKey: 'a' });
  await gate.guard('refund', { ...input, amount: 1000 }, { outcomeKey: 'b' });
  gate.recordOutcome('refund', { ...input, amount: 1000 }, 'ok', { outcomeKey: 'b' });
  gate.withdraw({ outcomeKey: 'b' });
  gate.recordOutcome('refund', { ...input, amount: 900 }, 'ok', { outcomeKey: 'c' });
  expect([await refund(gate, 101), await refund(gate, 100)]).toEqual(['SOP_RULE', 'allowed']);
});

it('counts each of two calls that were given one key', async () => {
  const { gate } = gateWith(DAILY);
  const again = () => refund(gate, 1000, 'c1', { outcomeKey: 'same' });
  expect([await again(), await again(), await again()]).toEqual(['allowed', 'allowed', 'SOP_RULE']);
});

it.each([
  [true, 'allowed', 'SOP_RULE'],
  [false, 'HOLD_DENIED', 'allowed'],
])('counts a held call, and not against itself (approved: %s)', async (approved, ending, next) => {
  const { gate, answer } = asking(`${DAILY}\ntitle: REQUIRE_APPROVAL:refund WHERE 2000:Large.`);
  const held = refund(gate, 2000);
  expect(await refund(gate, 1)).toBe('SOP_RULE');
  await answer(0, approved);
  expect([await held, await refund(gate, 1)]).toEqual([ending, next]);
});

it('keeps the place of a call that is held for longer than the window, and counts it from its approval', async () => {
  const at = clock();
  const rules = 'max_sum: refund.amount <= 2000\nwindow: 1m\ntitle: REQUIRE_APPROVAL:refund WHERE 2000:Large.';
  const { gate, answer } = asking(rules, { holdTimeoutMs: HOUR });
  const held = refund(gate, 2000);
  at(600_000);
  expect(await refund(gate, 1)).toBe('SOP_RULE');
  await answer(0, true);
  expect(await held).toBe('allowed');
  at(659_999);
  expect(await refund(gate, 1)).toBe('SOP_RULE');
  at(660_000);
  expect(await refund(gate, 1)).toBe('allowed');
});

it('keeps its counts when the bound is edited, and lets no approval past a limit that came during the hold', async () => {
  const { gate, sopsDir, answer } = asking(`${DAILY}\nreview_before: pay`);
  await refund(gate, 2000);
  const held = gate.guard('pay', { customer: 'c1' });
  const edited = `${DAILY.replace('2000', '2500')}\nreview_before: pay\nmax_calls: pay <= 5\ndeny_tools: probe`;
  writeFileSync(join(sopsDir, 'rules.md'), sop(edited));
  await eventually(async () => expect(await outcome(gate.guard('probe', {}))).toBe('SOP_RULE'));
  expect([await refund(gate, 501), await refund(gate, 500)]).toEqual(['SOP_RULE', 'allowed']);
  await answer(0, true);
  await expect(held).rejects.toThrow('Propose it again');
});

it('only notes what a limit in shadow would have blocked', async () => {
  const { gate, verdicts } = gateWith(`${DAILY}\nmode: shadow`);
  for (const amount of [1500, 600, 3000, 500]) expect(await refund(gate, amount)).toBe('allowed');
  await gate.flush();
  expect(verdicts.map(({ shadow = [] }) => shadow.length)).toEqual([0, 1, 1, 0]);
});
