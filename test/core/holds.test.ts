import { expect, it } from '@jest/globals';
import { batchOf } from '../../src/adapters/trueforge/session/batch.js';
import { dueHolds } from '../../src/core/holds/due.js';
import { recheck } from '../../src/core/holds/recheck.js';
import { settle } from '../../src/core/holds/settlements.js';
import { iso } from '../../src/core/records.js';
import { openHolds } from '../../src/core/sessions/session-state.js';
import { countSteps } from '../../src/policy/history.js';
import { sessionWith } from '../support/judging.js';
import { allowed, call, denied, held, NOW, pauseOf, waiting } from '../support/steps.js';

const heldFor = (id, ms) => held(id, { at: iso(NOW - ms), expires_at: iso(NOW - ms + 5000) });
const by = { name: 'ana', via: 'key' };

/** `said` has each decision by its call, as true for an approval. */
function due(pause, past, { said = {}, halt, areGone } = {}) {
  const decisions = new Map(Object.entries(said).map(([id, approved]) => [held(id).hold_id, { approved, by }]));
  const session = sessionWith(past, { halt: () => halt });
  const { closures, approvals } = dueHolds(batchOf(pause), session, {
    open: openHolds(session.state),
    decisions,
    areGone,
  });
  return [
    ...closures.map(({ verdict }) => `${verdict.tool_call_id} ${verdict.code}`),
    ...approvals.map(({ call }) => `${call.id} check`),
  ].join(', ');
}

it.each([
  // The journal and what people said, then what is due under new-turn and, if it differs, under same-turn.
  ['has time left', [heldFor('a', 4999), allowed('b')], {}, ['']],
  ['has run out', [heldFor('a', 5000), allowed('b')], {}, ['a HOLD_EXPIRED']],
  ['is beside a refusal', [held('a'), denied('b')], {}, ['a ASK_AGAIN', '']],
  ['is approved', [held('a'), allowed('b')], { said: { a: true } }, ['a check']],
  ['is denied', [held('a'), held('b')], { said: { a: false } }, ['a HOLD_DENIED']],
  ['is approved beside one that waits', [held('a'), held('b')], { said: { a: true } }, ['', 'a check']],
  ['is approved beside a refusal', [held('a'), denied('b')], { said: { a: true } }, ['a check']],
  ['was approved in time', [heldFor('a', 9000), held('b')], { said: { a: true } }, ['a check']],
  ['is approved and then halted', [held('a'), allowed('b')], { said: { a: true }, halt: { by } }, ['a HALTED']],
  ['is not in the pause', [held('c'), denied('b')], {}, ['']],
  ['is not in the pause, and has run out', [heldFor('c', 9000)], {}, ['c HOLD_EXPIRED']],
  ['has outlived its turn', [held('c')], { said: { c: true }, areGone: true }, ['c HOLD_ABANDONED']],
])('knows what is due when a hold %s', (_name, past, standing, [newTurn, sameTurn = newTurn]) => {
  const under = (contract) => due(pauseOf(contract, ['a', 'b']), past, standing);
  expect([under('new-turn'), under('same-turn')]).toEqual([newTurn, sameTurn]);
});

it('keeps an approval while its new-turn pause waits for a reply', () => {
  const pause = pauseOf('new-turn', ['a', waiting('b', { waitsFor: 'reply' })]);
  expect(due(pause, [held('a')], { said: { a: true } })).toBe('');
});

it('says of an expired hold how long it waited, and why it was held', () => {
  const holds = { open: [heldFor('a', 5000)], decisions: new Map() };
  expect(dueHolds({ calls: [], release: 'each' }, sessionWith(), holds).closures).toMatchObject([
    { verdict: { settled_by: 'timeout', at: iso(NOW), reason: expect.stringMatching(/5 s.*Ask first\./) } },
  ]);
});

it('leaves out of a settlement what was reported with the hold', () => {
  const notes = { warnings: [{ rule_id: 'w', reason: 'Mind.' }], shadow: [], gate_decision_id: 'hgd_1', tokens: {} };
  const how = { decision: 'deny', code: 'HOLD_DENIED', settled_by: 'person', reason: 'Denied.' };
  expect(settle(held('a', notes), how, NOW + 1)).toEqual(held('a', { ...how, at: iso(NOW + 1) }));
});

it('judges an approved call again from its own place in the history', () => {
  const counting = { byRules: (_call, history) => countSteps(history, (step) => step.includes('shell')) };
  expect(recheck(held('b'), call('b'), counting, sessionWith([allowed('a'), held('b'), allowed('c')]))).toBe(1);
});

it.each([{ tool: 'exec' }, { server: 'lab' }, { input: { command: 'A' } }])(
  'finds that %j is not what was held',
  (change) => {
    expect(recheck(held('a'), call('a', change), {}, sessionWith([held('a')]))).toMatchObject({ code: 'CALL_CHANGED' });
  },
);
