import { it } from '@jest/globals';
import { EMPTY, of } from 'rxjs';
import { reconcile } from '../../operators/reconcile.js';
import { marbles } from '../support/marbles.js';

const waits = { w: 4, z: 0 };

it.each([
  // What it does, the hints, each pass, the result, and when passes ran.
  ['runs no pass without a hint', '-', '--|', '-', []],
  ['completes with an empty source', '|', '--|', '|', []],
  ['completes when a pass leaves nothing to do', '-h', '--|', '---|', ['-^-!']],
  ['runs one more pass for any number of hints during one', 'hhhh', '----|', '--------|', ['^---!', '----^---!']],
  ['runs again after the wait that a pass names', 'h--------|', '-w|', '---------|', ['^-!', '------^-!']],
  ['cuts the wait short for a hint, and forgets its timer', 'h--h----|', '-w|', '--------|', ['^-!', '---^-!']],
  ['finishes the pass under way when told to stop, and starts no other', 'hh|', '---z|', '----|', ['^---!']],
  ['fails with a pass', 'h', '-#', '-#', ['^!']],
  ['fails with its source, and drops the pass', 'h-#', '----|', '--#', ['^-!']],
])('%s', (_name, hints, passing, result, passes) =>
  marbles(({ cold, expectObservable, expectSubscriptions }) => {
    const pass = cold(passing, waits);
    expectObservable(cold(hints).pipe(reconcile(() => pass))).toBe(result);
    expectSubscriptions(pass.subscriptions).toBe(passes);
  }),
);

it.each([
  ['a pass', '^!', '-w|', ['^!']],
  ['a wait', '^---!', '-w|', ['^-!']],
  ['passes that ask for no wait', '^----!', '-z|', ['^-!', '--^-!', '----^!']],
])('lets go of everything when unsubscribed during %s', (_name, subscription, passing, passes) =>
  marbles(({ cold, expectObservable, expectSubscriptions }) => {
    const [hints, pass] = [cold('h'), cold(passing, waits)];
    expectObservable(hints.pipe(reconcile(() => pass)), subscription).toBe('');
    expectSubscriptions(hints.subscriptions).toBe(subscription);
    expectSubscriptions(pass.subscriptions).toBe(passes);
  }),
);

it('keeps the timer of a pass that ends at once', () =>
  marbles(({ cold, expectObservable }) => {
    const passes = [of(0), of(3), of(2), EMPTY];
    expectObservable(cold('h').pipe(reconcile(() => passes.shift()))).toBe('-----|');
  }));
