import { expect, it } from '@jest/globals';
import { backoffMs, retryWithBackoff } from '../../operators/retry-with-backoff.js';
import { marbles } from '../support/marbles.js';

const steady = { baseMs: 2, capMs: 4, random: () => 0 };

it('doubles the wait up to the cap and stops on unsubscribe', () =>
  marbles(({ cold, expectObservable, expectSubscriptions }) => {
    const source = cold('-#');
    expectObservable(source.pipe(retryWithBackoff(steady)), '^ 14ms !').toBe('-');
    expectSubscriptions(source.subscriptions).toBe(['^!', '3ms ^!', '8ms ^!', '13ms ^!']);
  }));

it('starts the backoff afresh after a value', () =>
  marbles(({ cold, expectObservable }) => {
    expectObservable(cold('a#').pipe(retryWithBackoff(steady)), '^ 7ms !').toBe('a--a--a');
  }));

it('waits as long as the error asks', () =>
  marbles(({ cold, expectObservable }) => {
    const source = cold('a#', undefined, { retryAfterMs: 9 });
    expectObservable(source.pipe(retryWithBackoff(steady)), '^ 11ms !').toBe('a 9ms a');
  }));

it('passes on completion, and errors that are not worth retrying', () =>
  marbles(({ cold, expectObservable }) => {
    expectObservable(cold('-|').pipe(retryWithBackoff(steady))).toBe('-|');
    expectObservable(cold('-#').pipe(retryWithBackoff({ ...steady, when: () => false }))).toBe('-#');
  }));

it('takes at most a quarter off as jitter', () => {
  expect(backoffMs({ baseMs: 100, capMs: 1000, random: () => 0.999 }, 3)).toBe(300);
});
