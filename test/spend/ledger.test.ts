import { describe, expect, it } from '@jest/globals';
import { budgetStatuses, ledgerFold } from '../../src/insights/spend/ledger.js';
import { spendReply } from '../../src/insights/spend/replies.js';
import { spendingFold } from '../../src/insights/spend/totals.js';

const NOON = '2026-12-31T12:00:00.000Z';
const payer = { workspace: 'w', member: 'm', key: 'k' };
const ACCOUNTS = {
  workspace: { scope: 'workspace', workspace: 'w' },
  member: { scope: 'member', workspace: 'w', member: 'm' },
  key: { scope: 'key', key: 'k' },
};

const budget = (limit_usd, period = 'daily', scope = 'key') => ({
  event: 'budget_set',
  at: NOON,
  account: ACCOUNTS[scope],
  period,
  limit_usd,
});
const asked = (trace_id, usd, attempt = 1) => ({ event: 'reservation', at: NOON, ...payer, trace_id, usd, attempt });
const spent = (actualCostUsd, changes = {}) => ({
  event: 'trace',
  at: NOON,
  ...payer,
  traceId: 't',
  requestedModel: 'gpt-4o',
  attempts: 1,
  actualCostUsd,
  ...changes,
});

/** The state goes through JSON after each event, as it may in a snapshot. */
const folded = (fold, events) =>
  events.reduce((state, event) => (fold.evolve(state, { event }), JSON.parse(JSON.stringify(state))), fold.initial());
const given = (...events) => ({
  at: (time = NOON) =>
    budgetStatuses(folded(ledgerFold, events), time).map((each) => [each.used_usd, each.reserved_usd, each.left_usd]),
});

describe('the ledger', () => {
  it.each([
    ['workspace', 7],
    ['member', 3],
    ['key', 1],
  ])('counts against a %s what was spent before its budget was set', (scope, used) => {
    const others = [
      spent(2, { key: 'k2' }),
      spent(4, { member: 'm2', key: 'k3' }),
      spent(8, { workspace: 'w2', key: 'k4' }),
    ];
    expect(given(spent(1), ...others, budget(10, 'daily', scope)).at()).toEqual([[used, 0, 10 - used]]);
  });

  it('starts a day and a month afresh, and counts a late trace in its own day', () => {
    const budgets = [budget(10), budget(100, 'monthly')];
    const past = given(...budgets, spent(1), spent(2, { at: '2026-12-30T23:59:59.999Z' }));
    expect(past.at()).toEqual([
      [1, 0, 9],
      [3, 0, 97],
    ]);
    expect(past.at('2027-01-01T00:00:00.000Z')).toEqual([
      [0, 0, 10],
      [0, 0, 100],
    ]);
  });

  it('grants reservations in order, while every budget has room', () => {
    const budgets = [budget(10), budget(5, 'monthly', 'workspace')];
    const ledger = folded(ledgerFold, [...budgets, asked('a', 3), asked('b', 3), asked('c', 2)]);
    expect(Object.keys(ledger.open)).toEqual(['a', 'c']);
  });

  it("replaces all of a request's reservations with its cost", () => {
    const past = [budget(10), asked('t', 0.1), asked('t', 0.2, 2)];
    expect(given(...past).at()).toEqual([[0, 0.3, 9.7]]);
    expect(given(...past, spent(1)).at()).toEqual([[1, 0, 9]]);
    expect(given(...past, spent(null, { estimatedCostUsd: 3 })).at()).toEqual([[3, 0, 7]]);
  });

  it('takes a reservation that never got its trace as spent', () => {
    const later = spent(0, { at: '2026-12-31T13:00:00.000Z' });
    expect(given(budget(10), asked('lost', 3), later).at()).toEqual([[3, 0, 7]]);
  });

  it('shows that at once, and leaves the next day free of it, though nothing was journalled since', () => {
    const past = given(budget(10), asked('lost', 3));
    expect(past.at('2026-12-31T12:59:00.000Z')).toEqual([[0, 3, 7]]);
    expect(past.at('2026-12-31T13:00:00.000Z')).toEqual([[3, 0, 7]]);
    expect(past.at('2027-01-01T09:00:00.000Z')).toEqual([[0, 0, 10]]);
  });

  it('counts a request that runs past midnight against the day in which it ends', () => {
    const [before, after] = ['2026-12-31T23:59:59.000Z', '2027-01-01T00:00:01.000Z'];
    const past = [budget(10), spent(5), { ...asked('t', 3), at: before }];
    expect(given(...past).at(after)).toEqual([[0, 3, 7]]);
    expect(given(...past, spent(2, { at: after })).at(after)).toEqual([[2, 0, 8]]);
  });

  it('goes on counting after a trace from a clock that ran ahead', () => {
    const past = [budget(10), budget(100, 'monthly'), spent(1), spent(0.5, { at: '2030-01-01T00:00:00.000Z' })];
    expect(given(...past, spent(9)).at()).toEqual([
      [10, 0, 0],
      [10, 0, 90],
    ]);
  });

  it('forgets a budget that is cleared', () => expect(given(budget(10), budget(null)).at()).toEqual([]));
});

describe('the totals', () => {
  const reply = (events, at = NOON) => spendReply(ledgerFold.initial(), folded(spendingFold, events), at);

  it('keep estimates and unknown costs in sight', () => {
    const { today, by_model } = reply([
      spent(1),
      spent(null, { estimatedCostUsd: 2 }),
      spent(null, { requestedModel: '__proto__' }),
      spent(0, { requestedModel: 'never asked', attempts: 0 }),
    ]);
    expect(today).toMatchObject({ requests: 4, cost_usd: 3, estimated_usd: 2, unpriced_requests: 1 });
    expect(by_model.map(({ model }) => model)).toEqual(['gpt-4o', '__proto__']);
  });

  it('show a new month as empty, with the days before it', () => {
    expect(reply([spent(1)], '2027-01-01T00:00:00.000Z')).toMatchObject({
      this_month: { cost_usd: 0 },
      by_member: [],
      by_day: [{ day: '2026-12-31', cost_usd: 1 }],
    });
  });

  it("keep a month's members through a late trace, and go on after one from a clock that ran ahead", () => {
    const costs = (...events) => reply(events).by_member.map(({ cost_usd }) => cost_usd);
    expect(costs(spent(1), spent(2, { at: '2026-11-30T23:59:59.000Z' }), spent(4))).toEqual([5]);
    expect(costs(spent(1, { at: '2030-01-01T00:00:00.000Z' }), spent(4))).toEqual([4]);
  });

  it('stay bounded', () => {
    const state = spendingFold.initial();
    for (let n = 0; n < 200; n++)
      spendingFold.evolve(state, { event: spent(1, { at: new Date(n * 864e5).toISOString() }) });
    for (let n = 0; n < 600; n++) spendingFold.evolve(state, { event: spent(1, { requestedModel: `m${n}` }) });
    const { by_day, by_model } = spendReply(ledgerFold.initial(), state, NOON);
    expect([by_day.length, by_model.length]).toEqual([92, 501]);
    expect(by_model[0]).toMatchObject({ model: '(other)', cost_usd: 100 });
  });
});
