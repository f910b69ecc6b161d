import { expect, it } from '@jest/globals';
import { map, NEVER, tap } from 'rxjs';
import { settleHolds } from '../../operators/settle-holds.js';
import { iso } from '../../src/core/records.js';
import { gateOf, governorOf, sessionWith } from '../support/judging.js';
import { marbles } from '../support/marbles.js';
import { allowed, delivery, denied, held, intent, NOW, pauseOf } from '../support/steps.js';

const by = { name: 'ana', via: 'key' };
const halt = { by };
const late = held('a', { expires_at: iso(NOW) });
const approved = allowed('a', { code: 'HOLD_APPROVED', settled_by: 'person', approver: by });

it.each([
  ['passes a pause with no hold straight on', { past: [allowed('a')], expected: 'p|' }, ''],
  ['passes one on whose hold waits', { past: [held('a')], expected: 'p|' }, ''],
  ['passes it on only once an ending is on disk', { past: [late], expected: '--(p|)' }, 'a HOLD_EXPIRED'],
  [
    'ends the holds that a timeout overtakes',
    { past: [late, held('b')], expected: '----(p|)' },
    'a HOLD_EXPIRED, b ASK_AGAIN',
  ],
  ['drops the pause if someone was first', { past: [late], commit: '--(n|)', expected: '--|' }, ''],
  ['fails if the journal does', { past: [late], commit: '--#', expected: '--#' }, ''],
  ['ends a hold that has no pause', { past: [late], source: '|', expected: '--|' }, 'a HOLD_EXPIRED'],
  ['records nothing after unsubscribe', { past: [late], subscription: '^!', expected: '' }, ''],

  [
    'carries out an approval',
    { past: [held('a'), allowed('b')], approves: true, expected: '--(p|)' },
    'a HOLD_APPROVED',
  ],
  [
    'lets a new block overrule it',
    { past: [held('a'), allowed('b')], approves: true, gate: gateOf({ a: 'deny' }), expected: '--(p|)' },
    'a SOP_RULE',
  ],
  [
    'waits only 2 s for the hook gate beside a refusal',
    {
      past: [held('a'), denied('b')],
      approves: true,
      gate: gateOf({}, { byHookGate: () => NEVER }),
      expected: '2002ms (p|)',
    },
    'a ASK_AGAIN',
  ],
  [
    'takes back an unsent approval that is now blocked',
    { past: [approved], gate: gateOf({ a: 'deny' }), expected: 'p|' },
    'a SOP_RULE',
  ],
  [
    'takes back the unsent allows that newer rules block or hold',
    {
      past: [allowed('a'), allowed('b')],
      gate: gateOf({ a: 'deny', b: 'hold' }, { policyHash: 'new' }),
      expected: 'p|',
    },
    'a SOP_RULE, b ASK_AGAIN',
  ],
  ['but no approval that they hold', { past: [approved], gate: gateOf({ a: 'hold' }), expected: 'p|' }, ''],

  [
    'under a halt, denies holds and unsent allows',
    { past: [held('a'), allowed('b')], halt, expected: '--(p|)' },
    'b HALTED, a HALTED',
  ],
  [
    'and one whose send was put off',
    { past: [allowed('a'), delivery(['t1'], 'deferred')], halt, expected: 'p|' },
    'a HALTED',
  ],
  ['but not one that may have arrived', { past: [allowed('a'), intent(['t1'])], halt, expected: 'p|' }, ''],
])('%s', (_name, scene, recorded) => {
  const { past, gate = gateOf(), source = 'p|', commit = '--(y|)', subscription, expected } = scene;
  const session = sessionWith(past, { halt: () => scene.halt });
  const decisions = new Map(scene.approves ? [[held('a').hold_id, { approved: true, by }]] : []);

  marbles(({ cold, expectObservable }) => {
    session.closeHolds = (closures) =>
      cold(commit, { y: true, n: false }).pipe(
        tap((ended) => ended && closures.forEach(({ verdict }) => session.append(verdict))),
      );
    const remote = {
      transcript: { turn: { id: 't1', status: 'waiting' } },
      timing: { readAt: NOW, doubtSince: NOW, startedAt: NOW, settleMs: 10_000 },
    };
    const pauses = cold(source, { p: pauseOf('new-turn', ['a', 'b']) }).pipe(
      settleHolds(governorOf(gate), session, remote, decisions),
      map(() => 'p'),
    );
    expectObservable(pauses, subscription).toBe(expected);
  });
  expect(session.recorded.map(({ tool_call_id, code }) => `${tool_call_id} ${code}`).join(', ')).toBe(recorded);
});
