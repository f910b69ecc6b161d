import { expect, it } from '@jest/globals';
import { map } from 'rxjs';
import { record } from '../../operators/record.js';
import { marbles } from '../support/marbles.js';
import { allowed, denied, pauseOf } from '../support/steps.js';

const values = { a: allowed('a'), b: denied('b'), p: pauseOf('new-turn', ['a', 'b']) };

it.each([
  ['a-p-b-p|', '--1---2|', 'ab'],
  ['|', '|', ''],
  ['-', '-', ''],
  ['a-#', '--#', 'a'],
])('has recorded all that came before each pause of %s, and emits nothing else', (source, expected, recorded) => {
  const events = [];
  marbles(({ cold, expectObservable }) => {
    const counts = cold(source, values).pipe(
      record({ record: (event) => events.push(event) }),
      map((pause) => pause === values.p && String(events.length)),
    );
    expectObservable(counts).toBe(expected);
  });
  expect(events).toEqual([...recorded].map((name) => values[name]));
});

it('lets no pause past an event that could not be recorded', () =>
  marbles(({ cold, expectObservable, expectSubscriptions }) => {
    const source = cold('-a-p', values);
    const full = new Error('full');
    const ledger = {
      record() {
        throw full;
      },
    };
    expectObservable(source.pipe(record(ledger))).toBe('-#', undefined, full);
    expectSubscriptions(source.subscriptions).toBe('^!');
  }));

it('records nothing after unsubscribe', () => {
  const events = [];
  marbles(({ cold, expectObservable, expectSubscriptions }) => {
    const source = cold('a---b', values);
    expectObservable(source.pipe(record({ record: (event) => events.push(event) })), '^-!').toBe('');
    expectSubscriptions(source.subscriptions).toBe('^-!');
  });
  expect(events).toEqual([values.a]);
});
