import { describe, expect, it } from '@jest/globals';
import { isStillOpen, outcomeOf, planDelivery } from '../../../src/adapters/trueforge/session/delivery.js';
import { TrueForgeError } from '../../../src/adapters/trueforge/api/http.js';
import { allowed, delivery, given, held, intent, NOW, pauseOf, waiting } from '../../support/steps.js';
import { approval, created, done, inTurn, message, response, update } from '../../support/wire.js';

const SETTLED = NOW + 10_000;
const none = { action: 'none' };
const wait = (until) => ({ action: 'wait', until });
const send = (...targets) => ({ action: 'send', batch: expect.objectContaining({ targets }) });

const plan = (pause, past, timing = {}) =>
  planDelivery(pause, given(...past).state, { readAt: NOW, doubtSince: 0, startedAt: 0, settleMs: 10_000, ...timing });

describe.each([
  ['new-turn', 't1'],
  ['same-turn', 'r1/a'],
])('under %s', (contract, target) => {
  const tried = intent([target]);
  it.each([
    ['nothing was sent', [], {}, send(target)],
    ['an answer was accepted', [tried, delivery([target], 'accepted')], {}, none],
    ['an answer was deferred', [tried, delivery([target], 'deferred')], {}, send(target)],
    ['an answer was refused', [tried, delivery([target], 'refused')], { readAt: SETTLED }, none],
    ['that was before a restart', [tried, delivery([target], 'refused')], { startedAt: NOW + 1 }, send(target)],
    ['an answer may yet arrive', [tried], { readAt: SETTLED - 1 }, wait(SETTLED)],
    ['the pause was still open after the settle time', [tried], { readAt: SETTLED }, send(target)],
    ['the send outlasted its intent', [tried], { readAt: SETTLED, doubtSince: NOW + 7 }, wait(SETTLED + 7)],
  ])('plans for when %s', (_name, past, timing, expected) => {
    expect(plan(pauseOf(contract, ['a']), [allowed('a'), ...past], timing)).toEqual(expected);
  });
});

it('never repeats an accepted new-turn answer, however long the pause looks open', () => {
  const past = [allowed('a'), delivery(['t1'], 'accepted')];
  expect(plan(pauseOf('new-turn', ['a']), past, { readAt: Infinity })).toEqual(none);
});

describe('a same-turn answer', () => {
  const pause = (more) => pauseOf('same-turn', ['a', 'b'], more);
  const accepted = [allowed('a'), held('b'), delivery(['r1/a'], 'accepted')];
  const refused = [allowed('a'), allowed('b'), delivery(['r1/a', 'r1/b'], 'refused')];

  it.each([
    ['covers only what was not sent before', pause(), [...accepted, allowed('b')], NOW, send('r1/b')],
    ['is repeated if a resting turn never echoes it', pause(), accepted, SETTLED, send('r1/a')],
    ['may stay queued while a thread works', pause({ resting: false }), accepted, Infinity, none],
    [
      'stays in doubt while a thread works',
      pause({ resting: false }),
      [allowed('a'), intent(['r1/a'])],
      Infinity,
      none,
    ],
    ['waits for a sibling in doubt', pause(), [allowed('a'), intent(['r1/a']), allowed('b')], NOW, wait(SETTLED)],
    ['is tried again in a smaller batch', pauseOf('same-turn', ['b']), refused, NOW, send('r1/b')],
    [
      'is new for a new request',
      pauseOf('same-turn', [waiting('a', { requestId: 'r2' })]),
      accepted,
      NOW,
      send('r2/a'),
    ],
  ])('%s', (_name, open, past, readAt, expected) => expect(plan(open, past, { readAt })).toEqual(expected));
});

it.each([
  ['deferred', [{ neverSent: true }, { status: 401 }, { status: 429 }]],
  ['refused', [400, 403, 404, 409, 413, 422].map((status) => ({ status, fromTrueForge: true }))],
  [undefined, [{}, ...[302, 400, 403, 404, 408, 412, 500, 502, 504].map((status) => ({ status }))]],
])('knows which failures have the outcome %s', (outcome, failures) => {
  expect(failures.filter((failure) => outcomeOf(new TrueForgeError('failed', failure)) !== outcome)).toEqual([]);
});

it.each([
  ['nothing', [], true],
  ['other calls', inTurn('t1', message('m2', ['c']), approval('b'), update('paused')), true],
  ['an answer to the call', inTurn('t1', approval('a', 'deny')), false],
  ['its result', inTurn('t1', response('a')), false],
  ['a policy', inTurn('t1', { type: 'user.tool_approval_policy' }), false],
  ['the end of the turn', inTurn('t1', done([], 'cancelled')), false],
  ['another turn', inTurn('t2', created()), false],
])('knows whether a pause is still open after %s', (_name, events, open) => {
  const stillOpen = (afresh) =>
    isStillOpen(pauseOf('same-turn', ['a']), { items: [approval('a')] }, { events, afresh });
  expect([stillOpen(false), stillOpen(true)]).toEqual([open, false]);
});
