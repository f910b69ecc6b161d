import { expect, it } from '@jest/globals';
import { asyncScheduler, map } from 'rxjs';
import { resume } from '../../operators/resume.js';
import { TrueForgeError } from '../../src/adapters/trueforge/api/http.js';
import { sessionWith } from '../support/judging.js';
import { marbles } from '../support/marbles.js';
import { allowed, denied, held, intent, NOW, pauseOf } from '../support/steps.js';
import { created, inTurn } from '../support/wire.js';

const failure = (details) => new TrueForgeError('failed', details);
const readings = { s: { events: [], afresh: false }, m: { events: inTurn('t2', created()), afresh: false } };
const outcomes = { a: 'accepted', r: 'refused', o: 'overtaken', u: 'unknown', w: 'settling' };

/** Runs pauses that were read at frame 0, and gives what was recorded. Each `…ed` is when that step was under way. */
function resuming(scene) {
  const { source = 'p', past = [allowed('a')], commit = '--(c|)', look = '-(s|)', send = '-(t|)' } = scene;
  const { error, subscription, expected, looked = [], sent = [], haltedAt = Infinity } = scene;
  const recorded = [];
  marbles(({ cold, expectObservable, expectSubscriptions }) => {
    const [committing, looking, sending] = [
      cold(commit, undefined, error),
      cold(look, readings, error),
      cold(send, { t: 't2' }, error),
    ];
    const pauses = cold(source, { p: pauseOf('new-turn', ['a']) }, error);
    const session = sessionWith(past, {
      onRecord: (event) => recorded.push(event),
      now: () => NOW + asyncScheduler.now(),
      // A commit covers only what was recorded before it was asked for.
      committed: () => (recorded.at(-1)?.event === 'intent' ? committing : cold('#', undefined, 'no intent')),
      halt: () => (asyncScheduler.now() >= haltedAt ? {} : undefined),
    });
    const remote = {
      timing: { readAt: NOW, doubtSince: NOW, startedAt: NOW, settleMs: 10_000 },
      read: () => looking,
      assertLeading() {
        if (scene.deposed) throw error;
      },
      send: () => sending,
    };
    const resumptions = pauses.pipe(
      resume(session, remote),
      map(({ outcome }) => outcome),
    );
    expectObservable(resumptions, subscription).toBe(expected, outcomes, error);
    expectSubscriptions(looking.subscriptions).toBe(looked);
    expectSubscriptions(sending.subscriptions).toBe(sent);
    if (subscription) expectSubscriptions(pauses.subscriptions).toBe(subscription);
  });
  return recorded;
}

const late = { commit: '101ms (c|)', looked: '101ms ^!' };
const failing = (details) => ({ send: '-#', error: failure(details), sent: '--^!' });

it.each([
  ['sends only once the intent is on disk', { expected: '---a', sent: '--^!' }, 'intent accepted'],
  ['sends nothing while the commit hangs', { commit: '-', expected: '-' }, 'intent'],
  ['sends nothing if the commit fails', { commit: '-#', error: new Error('full'), expected: '-#' }, 'intent'],

  ['trusts a reading for 100 ms', { commit: '100ms (c|)', expected: '101ms a', sent: '100ms ^!' }, 'intent accepted'],
  ['confirms an older one first', { ...late, expected: '103ms a', sent: '102ms ^!' }, 'intent accepted'],
  ['sends nothing if the session moved on', { ...late, look: '-(m|)', expected: '102ms o' }, 'intent deferred'],
  [
    'sends nothing if it cannot confirm',
    { ...late, look: '-#', error: failure(), expected: '102ms #' },
    'intent deferred',
  ],

  ['sends no allow once a halt has come', { haltedAt: 1, expected: '--o' }, 'intent deferred'],
  ['records no intent to send one under a halt', { haltedAt: 0, expected: '-' }, ''],
  ['sends none if it came while confirming', { ...late, haltedAt: 102, expected: '102ms o' }, 'intent deferred'],
  [
    'sends a denial under a halt',
    { past: [denied('a')], haltedAt: 0, expected: '---a', sent: '--^!' },
    'intent accepted',
  ],
  ['sends nothing once its lease has lapsed', { deposed: true, error: new Error('lapsed'), expected: '--#' }, 'intent'],

  ['records a refusal', { ...failing({ status: 422, fromTrueForge: true }), expected: '---r' }, 'intent refused'],
  ['fails if it is safe to try again', { ...failing({ status: 429 }), expected: '---#' }, 'intent deferred'],
  ['records no outcome for a lost reply', { ...failing({}), expected: '---u' }, 'intent'],

  ['answers a repeated pause once', { source: 'pp---p|', expected: '---a--|', sent: '--^!' }, 'intent accepted'],
  [
    'does not repeat a refused answer',
    { source: 'pp', ...failing({ status: 422, fromTrueForge: true }), expected: '---r' },
    'intent refused',
  ],
  ['lets a lost reply settle', { source: 'pp', ...failing({ status: 500 }), expected: '---(uw)' }, 'intent'],
  ['lets an intent from before a crash settle', { past: [allowed('a'), intent(['t1'])], expected: 'w' }, ''],
  ['leaves a held pause alone', { source: 'p|', past: [held('a')], expected: '-|' }, ''],

  ['completes with an empty source', { source: '|', expected: '|' }, ''],
  ['finishes its answer when the source ends', { source: 'p|', expected: '---(a|)', sent: '--^!' }, 'intent accepted'],
  ['passes on a failure', { source: 'p#', error: failure(), expected: '-#' }, 'intent'],
  ['sends nothing after unsubscribe', { subscription: '^!', expected: '' }, 'intent'],
  [
    'claims no outcome for a send that it left',
    { send: '-', subscription: '^--!', expected: '', sent: '--^!' },
    'intent',
  ],
])('%s', (_name, scene, recorded) => {
  expect(
    resuming(scene)
      .map(({ event, outcome }) => outcome ?? event)
      .join(' '),
  ).toBe(recorded);
});

it('records the turn that an answer started', () => {
  expect(resuming({ expected: '---a', sent: '--^!' })).toMatchObject([
    { event: 'intent', session_id: 's1', turn_id: 't1', targets: ['t1'] },
    { event: 'delivery', targets: ['t1'], next_turn_id: 't2' },
  ]);
});

it('masks what TrueForge said of a refusal', () => {
  const secret = `ghp_${'a1B2'.repeat(9)}`;
  const error = new TrueForgeError(`Bad input: ${secret}`, { status: 400, fromTrueForge: true });
  const [, { detail }] = resuming({ send: '-#', error, expected: '---r', sent: '--^!' });
  expect(detail).toMatch(/^Bad input: /);
  expect(detail).not.toContain(secret);
});
