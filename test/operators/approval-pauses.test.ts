import { it } from '@jest/globals';
import { map } from 'rxjs';
import { approvalPauses } from '../../operators/approval-pauses.js';
import { Transcript } from '../../src/adapters/trueforge/transcript/transcript.js';
import { marbles } from '../support/marbles.js';
import { approval, inTurn, message, request, response, update } from '../support/wire.js';

const asked = inTurn('t1', message('m1', ['a']), request('m1', ['a']));
const paused = inTurn('t1', update('paused'));
const ran = inTurn('t1', approval('a'), update('running'), response('a'));
const readings = { q: asked, p: paused, r: ran, e: [], w: [...asked, ...paused, ...ran] };
const kinds = { c: 'caught-up', p: 'pause', a: 'answer', r: 'result' };
const kindsOf = (source, options) =>
  source.pipe(
    approvalPauses(new Transcript(), options),
    map(({ kind }) => kind),
  );

it.each([
  ['ends each reading with the pause that is open, if any', 'q-p----r-----|', 'c-(cp)-(arc)-|'],
  ['repeats an open pause after a reading with no news', 'q-p----e----|', 'c-(cp)-(cp)-|'],
  ['never emits a pause that was answered within the reading', 'w-----|', '(arc)-|'],
  ['completes with an empty source', '|', '|'],
  ['passes on a failure', 'q-#', 'c-#'],
])('%s', (_name, source, expected) =>
  marbles(({ cold, expectObservable }) => {
    expectObservable(kindsOf(cold(source, readings))).toBe(expected, kinds);
  }),
);

it('emits a request at once when asked for early pauses', () =>
  marbles(({ cold, expectObservable }) => {
    expectObservable(kindsOf(cold('q', readings), { early: true })).toBe('(cp)', kinds);
  }));

it('lets go of an endless source on unsubscribe', () =>
  marbles(({ cold, expectObservable, expectSubscriptions }) => {
    const source = cold('q---p', readings);
    expectObservable(kindsOf(source), '^-!').toBe('c', kinds);
    expectSubscriptions(source.subscriptions).toBe('^-!');
  }));
