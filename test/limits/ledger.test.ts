import { expect, it } from '@jest/globals';
import { lastValueFrom } from 'rxjs';
import { localGatekeeper } from '../../src/core/gatekeeper.js';
import { emptyLedger, evolveLedger, lacksRoom, MAX_COUNTS, usedOf } from '../../src/core/limits/ledger.js';
import { iso } from '../../src/core/records.js';
import { decimalText } from '../../src/policy/limits/decimal.js';
import { policyOf } from '../policy/support.js';
import { governorOf, sessionWith } from '../support/judging.js';
import { call } from '../support/steps.js';

const DAY = 86_400_000;
const charge = (more = {}) => ({ limit: 'l', per: 'p', amount: '5', window_ms: DAY, ...more });
const place = (id) => ({ source: 'watcher', session_id: 's', turn_id: 't', source_event_id: 'm', tool_call_id: id });
const allowed = (id, more = {}) => ({
  event: 'verdict',
  ...place(id),
  at: iso(0),
  decision: 'allow',
  charges: [charge()],
  ...more,
});
const proxied = (id, more = {}) => allowed(id, { source: 'proxy', session_id: 'unknown', turn_id: 'trace', ...more });
const finished = (verdict, ran) => ({ ...verdict, source: undefined, event: 'finished', ran });
const observed = (id, more = {}) => allowed(id, { event: 'observed', finished_at: iso(0), ...more });
const PAIRED = { paired_with: 'trace' };
const atGateway = (more = {}) => allowed('r', { source: 'mcp', paired_with: 't1', paired_call: allowed('a'), ...more });

function given(...events) {
  const ledger = emptyLedger();
  for (const event of events) evolveLedger(ledger, event);
  return ledger;
}

it.each([
  ['an allow', '5', [allowed('a')]],
  ['a call that never ran', '0', [allowed('a'), finished(allowed('a'), false)]],
  ['a call that may have run', '5', [allowed('a'), finished(allowed('a'), null)]],
  ['an allow that was taken back', '0', [allowed('a'), allowed('a', { decision: 'deny' })]],
  ['a call that ran although it was denied', '5', [allowed('a'), allowed('a', { decision: 'deny' }), observed('a')]],
  ['a stored call that two replicas judged', '5', [allowed('a'), allowed('a')]],
  ['two calls through the proxy with one id', '10', [proxied('a'), proxied('a')]],
  ['a call that the proxy kept back', '0', [proxied('a'), finished(proxied('a'), false)]],
  ['a call that the proxy and the watcher allowed', '5', [proxied('a'), allowed('a', PAIRED)]],
  ['a call that the proxy allowed and the watcher saw run', '5', [proxied('a'), observed('a', PAIRED)]],
  [
    'a call that only the watcher denied',
    '0',
    [proxied('a'), allowed('a', { ...PAIRED, decision: 'deny', charges: undefined })],
  ],
  ['a call that the watcher and the MCP gateway allowed', '5', [allowed('a'), atGateway()]],
  [
    'that call, which the gateway counts by something else',
    '5',
    [allowed('a'), atGateway({ charges: [charge({ per: 'q' })] })],
  ],
  [
    'a held call that a client let go on to the MCP gateway',
    '5',
    [allowed('a', { decision: 'hold' }), atGateway(), allowed('a', { settled_by: 'person' })],
  ],
  ['a call that only the proxy charged', '5', [proxied('a'), allowed('a', { ...PAIRED, charges: undefined })]],
  [
    'that call, refused by a person',
    '0',
    [proxied('a'), allowed('a', { ...PAIRED, charges: undefined }), finished(allowed('a'), false)],
  ],
  [
    "a call that the watcher knows is someone else's",
    '0',
    [proxied('a'), allowed('a', { ...PAIRED, charges: [charge({ per: 'q' })] })],
  ],
  [
    'that call, where only the proxy could stop it',
    '5',
    [proxied('a'), observed('a', { ...PAIRED, charges: [charge({ per: 'q' })] })],
  ],
])('counts %s as %s', (_name, used, events) => {
  expect(decimalText(usedOf(given(...events), charge(), 1))).toBe(used);
});

it('keeps nothing of a call that was taken back', () => {
  expect(given(allowed('a'), finished(allowed('a'), false))).toMatchObject({ limits: {}, calls: {} });
});

it('grows with the window, and not with the calls', () => {
  const ledger = emptyLedger();
  for (let second = 0; second < 20_000; second++) {
    const charges = [charge({ per: `p${second}`, window_ms: 60_000 }), charge({ limit: 'all', window_ms: 60_000 })];
    evolveLedger(ledger, allowed(`c${second}`, { at: iso(second * 1000), charges }));
  }
  expect(Object.keys(ledger.calls).length).toBeLessThan(150);
  expect(ledger.limits.l.size).toBeLessThan(150);
  expect(decimalText(usedOf(ledger, charge({ limit: 'all', window_ms: 60_000 }), 19_999_000))).toBe('300');
});

it('with no window, keeps totals for good, refuses new values past its room, and forgets only idle sessions', () => {
  const value = (n) => charge({ per: `p${n}`, window_ms: undefined });
  const session = (n) => ({ ...value(n), limit: 'sessions', by_session: true });
  const ledger = emptyLedger();
  const count = (n, charges) => evolveLedger(ledger, allowed(`c${n}`, { at: iso(n * 60_000), charges }));
  for (let n = 0; n < MAX_COUNTS; n++) count(n, [value(n), session(n)]);
  count(MAX_COUNTS, [session(MAX_COUNTS)]);
  ledger.sweepAtSerial = 0;
  count(MAX_COUNTS + 1, [session(1)]);

  const used = (one) => decimalText(usedOf(ledger, one, MAX_COUNTS * 60_000));
  expect([used(value(0)), used(session(0)), used(session(1))]).toEqual(['5', '0', '10']);
  expect([value(0), value('new'), session('new')].map((one) => lacksRoom(ledger, one))).toEqual([false, true, false]);
  expect(Object.keys(ledger.calls).length).toBeLessThan(1500);
});

it('denies what a limit counts, and nothing else, in an adapter that was given no counts', async () => {
  const governor = governorOf(localGatekeeper(policyOf('max_calls: refund <= 5', 'per: all')));
  const session = sessionWith();
  const calls = [call('a', { tool: 'refund' }), call('b')];
  await lastValueFrom(governor.judge({ calls, release: 'each' }, session));
  expect(session.recorded).toMatchObject([
    { decision: 'deny', reason: expect.stringContaining('keeps no counts') },
    { decision: 'allow' },
  ]);
});

it('agrees with a plain list of calls through thousands of random events, also after being saved', () => {
  let seed = 13;
  const random = (below) => (seed = (seed * 48_271) % 2_147_483_647) % below;
  const of = (per, amount = 0) => charge({ per, amount: `${amount}`, window_ms: 1000 });
  const calls = [];
  let [ledger, now] = [emptyLedger(), 0];
  for (let step = 0; step < 5000; step++) {
    now += random(40);
    const open = calls.slice(-30).filter(({ state, at }) => state === 'open' && at > now - 1000);
    const one = random(2) === 0 ? open[random(open.length || 1)] : undefined;
    if (!one) {
      const held = random(4) === 0;
      const next = {
        id: `c${step}`,
        per: `p${random(5)}`,
        amount: random(100),
        held,
        at: held ? now + 3000 : now,
        state: 'open',
      };
      const hold = held && { decision: 'hold', expires_at: iso(next.at) };
      evolveLedger(ledger, allowed(next.id, { at: iso(now), charges: [of(next.per, next.amount)], ...hold }));
      calls.push(next);
    } else if (one.held) {
      const decision = random(2) === 0 ? 'allow' : 'deny';
      evolveLedger(
        ledger,
        allowed(one.id, { at: iso(now), decision, settled_by: 'person', charges: [of(one.per, one.amount)] }),
      );
      Object.assign(one, { held: false, at: now, state: decision === 'allow' ? 'open' : 'gone' });
    } else {
      const ran = [true, false, null][random(3)];
      evolveLedger(ledger, finished(allowed(one.id), ran));
      one.state = ran === false ? 'gone' : 'ran';
    }
    if (step % 500 === 0) ledger = JSON.parse(JSON.stringify(ledger));
    const per = `p${random(5)}`;
    const counted = calls.filter((each) => each.per === per && each.state !== 'gone' && each.at > now - 1000);
    expect(decimalText(usedOf(ledger, of(per), now))).toBe(`${counted.reduce((sum, { amount }) => sum + amount, 0)}`);
  }
});
