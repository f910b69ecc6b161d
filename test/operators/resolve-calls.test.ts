import { it } from '@jest/globals';
import { resolveCalls } from '../../operators/resolve-calls.js';
import { marbles } from '../support/marbles.js';
import { call, pauseOf, waiting } from '../support/steps.js';
import { wireCall } from '../support/wire.js';

const { server, tool, input, ...address } = call('a');
const stored = { ...address, wire: wireCall('a', JSON.stringify(input)) };
const stepsWith = (one) => ({
  p: pauseOf('new-turn', [waiting('a', { call: one })]),
  a: { kind: 'answer', call: one, allowed: true, at: 1 },
  r: { kind: 'result', call: one, content: 'ok', at: 2 },
  n: { kind: 'resumed', turnId: 't2', previousTurnId: 't1' },
});

it.each(['p-a-r-n|', '|', '-', 'p-#'])('resolves the calls of %s, and changes nothing else', (diagram) =>
  marbles(({ cold, expectObservable }) => {
    expectObservable(cold(diagram, stepsWith(stored)).pipe(resolveCalls())).toBe(diagram, stepsWith(call('a')));
  }),
);

it('lets go of its source on unsubscribe', () =>
  marbles(({ cold, expectObservable, expectSubscriptions }) => {
    const source = cold('a---r', stepsWith(stored));
    expectObservable(source.pipe(resolveCalls()), '^-!').toBe('a', stepsWith(call('a')));
    expectSubscriptions(source.subscriptions).toBe('^-!');
  }));
