import { expect, it } from '@jest/globals';
import { settle, settleHolds, SETTLEMENTS } from '../../src/session/holds.js';
import { iso } from '../../src/session/records.js';
import { allowed, denied, given, held, NOW, pauseOf } from '../support/steps.js';

const TIMEOUT_MS = 5000;
const heldFor = (id, ms) => held(id, { at: iso(NOW - ms) });

it.each([
  // The journal, then the holds that end under new-turn and under same-turn.
  ['has time left', [heldFor('a', 4999), allowed('b')], [], []],
  ['has run out', [heldFor('a', 5000), allowed('b')], ['a HOLD_EXPIRED'], ['a HOLD_EXPIRED']],
  ['is beside a refusal', [held('a'), denied('b')], ['a ASK_AGAIN'], []],
  [
    'is beside one that ran out',
    [held('a'), heldFor('b', 5000)],
    ['a ASK_AGAIN', 'b HOLD_EXPIRED'],
    ['b HOLD_EXPIRED'],
  ],
  ['was approved in time', [heldFor('a', 9000), allowed('a', { at: iso(NOW - 8000) }), denied('b')], [], []],
  ['is of another pause', [heldFor('c', 9000), denied('b')], [], []],
])('settles only what it must when a hold %s', (_name, past, ...expected) => {
  const settled = (contract) =>
    settleHolds(pauseOf(contract, ['a', 'b']), given(...past), TIMEOUT_MS).map(
      (each) => `${each.tool_call_id} ${each.code}`,
    );
  expect([settled('new-turn'), settled('same-turn')]).toEqual(expected);
});

it('says of an expired hold how long it waited, and why it was held', () => {
  expect(settleHolds(pauseOf('same-turn', ['a']), given(heldFor('a', 5000)), TIMEOUT_MS)).toMatchObject([
    { decision: 'deny', settled_by: 'timeout', at: iso(NOW), reason: expect.stringMatching(/5 s.*Ask first\./) },
  ]);
});

it('leaves out of a settlement what was reported with the hold', () => {
  const notes = { warnings: [{ rule_id: 'w', reason: 'Mind.' }], shadow: [], gate_decision_id: 'hgd_1' };
  expect(settle(held('a', notes), SETTLEMENTS.denied, NOW + 1)).toEqual(
    held('a', { ...SETTLEMENTS.denied, at: iso(NOW + 1) }),
  );
});
