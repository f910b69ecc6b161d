import { expect, it } from '@jest/globals';
import { STALE_AFTER_MS } from '../../../src/adapters/trueforge/session/pace.js';
import { recordProgress } from '../../../src/adapters/trueforge/session/progress.js';
import { iso } from '../../../src/core/records.js';
import { gateOf, governorOf, sessionWith } from '../../support/judging.js';
import { allowed, call, delivery, denied, held, NOW } from '../../support/steps.js';

const answer = (isAllowed) => ({ kind: 'answer', call: call('a'), allowed: isAllowed, at: NOW - 5 });
const result = (content = 'ok', more = {}) => ({ kind: 'result', call: call('a', more), content, at: NOW - 5 });
const resumed = (turnId) => ({ kind: 'resumed', turnId, previousTurnId: 't1' });
const caughtUp = (...alive) => ({ kind: 'caught-up', alive: (_messageId, id) => alive.includes(id) });
const oddity = { kind: 'oddity', turnId: 't1', type: 'UNKNOWN_PAUSE_SHAPE', message: 'Odd.' };
const answered = delivery(['t1'], 'accepted', { next_turn_id: 't2' });
const approved = { decision: 'allow', code: 'HOLD_APPROVED', settled_by: 'person', hold_id: held('a').hold_id };
const ran = { event: 'finished', ran: true, ok: true, finished_at: iso(NOW - 5) };
const bypassed = { event: 'alert', type: 'VERDICT_OVERRIDDEN', held: true };

function recorded(update, past, { gate = gateOf(), ...stubs } = {}) {
  const session = sessionWith(past, stubs);
  recordProgress(update, session, governorOf(gate));
  return session.recorded;
}

it.each([
  ['a hold is approved', [held('a')], answer(true), [approved, bypassed]],
  ['a hold is denied', [held('a')], answer(false), [{ decision: 'deny', code: 'HOLD_DENIED' }]],
  ['its own allow is echoed', [allowed('a')], answer(true), []],
  ['its own denial is echoed', [denied('a')], answer(false), []],
  ['a person denies an allowed call', [allowed('a')], answer(false), [{ event: 'finished', ran: false }]],
  ['a client approves a denied call', [denied('a')], answer(true), [{ type: 'VERDICT_OVERRIDDEN' }]],
  ['a call that it never judged is answered', [], answer(true), []],

  ['an allowed call succeeds', [allowed('a')], result(), [ran]],
  ['an allowed call fails', [allowed('a')], result('{"error":"no such file"}'), [{ ...ran, ok: false }]],
  ['a held call runs with no echo', [held('a')], result(), [approved, bypassed, ran]],
  ['a call runs with no pause', [], result(), [{ event: 'observed', tool: 'shell', ok: true }]],
  ['a denied call runs', [denied('a')], result(), [{ event: 'observed' }, { type: 'VERDICT_OVERRIDDEN' }]],

  [
    'a second answer runs an allowed call again',
    [allowed('a')],
    { ...result(), repeatedIn: 't3' },
    [{ event: 'observed', turn_id: 't3' }],
  ],
  [
    'a second answer runs a denied call',
    [denied('a')],
    { ...result(), repeatedIn: 't3' },
    [{ event: 'observed' }, { type: 'VERDICT_OVERRIDDEN' }],
  ],

  ['its own answer starts a turn', [answered], resumed('t2'), []],
  ['only a person answered', [], resumed('t2'), []],
  ['a second answer starts a turn', [answered], resumed('t3'), [{ type: 'DUPLICATE_ANSWER', turn_id: 't3' }]],

  ['open calls are still alive', [held('a'), allowed('b')], caughtUp('a', 'b'), []],
  ['a held call is gone', [held('a'), allowed('b')], caughtUp('b'), [{ code: 'HOLD_ABANDONED', tool_call_id: 'a' }]],
  ['an allowed call is gone', [allowed('a')], caughtUp(), [{ event: 'finished', ok: false }]],
  ['a turn is odd', [], oddity, [{ event: 'alert', type: 'UNKNOWN_PAUSE_SHAPE', subject: 't1' }]],
])('when %s, journals what is new, and nothing when it sees that again', (_name, past, step, expected) => {
  const events = recorded(step, past);
  expect(events).toMatchObject(expected);
  expect(recorded(step, [...past, ...events])).toEqual([]);
});

it('keeps no secret of a call’s name, arguments or result', () => {
  const secret = `ghp_${'a1B2'.repeat(9)}`;
  const step = result(secret, { server: secret, tool: secret, input: { command: `login ${secret}` } });
  const events = recorded(step, [denied('a')]);
  expect(events).toMatchObject([{ masked: true }, { event: 'alert' }]);
  expect(JSON.stringify(events)).not.toContain(secret);
});

it('raises no alert when a client approves a hold that an approver has approved too', () => {
  const by = { name: 'ana', via: 'key' };
  const decisionOn = () => ({ approved: true, by });
  expect(recorded(answer(true), [held('a')], { decisionOn })).toMatchObject([{ ...approved, approver: by }]);
});

it.each([
  ['the rules allow it', {}, []],
  ['the rules hold it', { gate: gateOf({ a: 'hold' }) }, [bypassed]],
  [
    'the rules block it',
    { gate: gateOf({ a: 'deny' }) },
    [{ type: 'VERDICT_OVERRIDDEN', message: expect.stringContaining('no blocks it') }],
  ],
  [
    'a halt covered it',
    { halt: () => ({ at: iso(NOW - 9) }) },
    [{ message: expect.stringContaining('during a halt') }],
  ],
  ['a halt came later', { halt: () => ({ at: iso(NOW) }) }, []],
  ['that was days ago', { gate: gateOf({ a: 'hold' }), now: () => NOW + 2 * STALE_AFTER_MS }, []],
])('knows whether to alert when a client approves a call before it is judged, and %s', (_name, stubs, alerts) => {
  expect(recorded({ ...result(), approved: true }, [], stubs)).toMatchObject([
    { event: 'observed', approved: true },
    ...alerts,
  ]);
  expect(recorded(answer(true), [], stubs)).toMatchObject(alerts);
});

it.each([
  ['denied', [denied('a')]],
  ['unjudged', []],
])('alerts once for the approval and the result of a call that was %s', (_name, past) => {
  const stubs = { gate: gateOf({ a: 'deny' }) };
  const alerts = recorded(answer(true), past, stubs);
  expect(alerts).toMatchObject([{ type: 'VERDICT_OVERRIDDEN' }]);
  expect(recorded({ ...result(), approved: true }, [...past, ...alerts], stubs)).toMatchObject([{ event: 'observed' }]);
});

it('does not judge a finished call by newer rules when it reads its approval again', () => {
  const past = recorded({ ...result(), approved: true }, []);
  expect(recorded(answer(true), past, { gate: gateOf({ a: 'deny' }) })).toEqual([]);
});

it('raises no alert when a client approves a call that an approver has approved at the proxy', () => {
  const pairing = { find: () => ({ approver: { name: 'on-call' } }) };
  expect(recorded(answer(true), [], { gate: gateOf({ a: 'hold' }), pairing })).toEqual([]);
});
