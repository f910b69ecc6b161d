import { expect, it } from '@jest/globals';
import { countSteps } from '../../src/policy/history.js';
import { iso } from '../../src/core/records.js';
import { allowed, delivery, denied, given, held, intent, NOW } from '../support/steps.js';

const result = { ok: true, finished_at: iso(NOW) };
const finished = (ran) => ({ ...allowed('a'), event: 'finished', ran, ...result });
const observed = { ...allowed('a'), event: 'observed', ...result };

it.each([
  // The events, then the call's ruling, whether it is open and reported, and how often it counts.
  ['allowed', [allowed('a')], 'allow', true, false, 1],
  ['held', [held('a')], 'hold', true, false, 1],
  ['denied', [denied('a')], 'deny', false, false, 0],
  ['held, then allowed', [held('a'), allowed('a')], 'allow', true, false, 1],
  ['held, then denied', [held('a'), denied('a')], 'deny', false, false, 0],
  ['allowed and run', [allowed('a'), finished(true)], 'allow', false, true, 1],
  ['allowed but never run', [allowed('a'), finished(false)], 'allow', false, true, 0],
  ['run with no pause', [observed], undefined, false, true, 1],
  ['denied but run', [denied('a'), observed], 'deny', false, true, 1],
])('knows where a call stands that was %s', (_name, events, ...expected) => {
  const { statuses, open, reported, history } = given(...events).state;
  const key = 'm1/a';
  expect([statuses[key]?.decision, key in open, key in reported, countSteps(history, () => true)]).toEqual(expected);
});

it('keeps apart two messages that use one call id, and keeps what the agent is to be told', () => {
  expect(given(allowed('a'), denied('a', { source_event_id: 'm2' })).state.statuses).toEqual({
    'm1/a': { decision: 'allow' },
    'm2/a': { decision: 'deny', refusal: '[Intutic Governance] BLOCKED: [sop:no] No.' },
  });
});

it('keeps the last attempt at each target, and a new intent puts its outcome in doubt again', () => {
  const events = [intent(['x', 'y']), delivery(['x', 'y'], 'deferred'), intent(['y'], NOW + 5)];
  expect(given(...events).state.attempts).toEqual({
    x: { at: NOW, batch: 'x,y', outcome: 'deferred' },
    y: { at: NOW + 5, batch: 'y' },
  });
});
