import { it } from '@jest/globals';
import { deadline, DeadlineError } from '../../operators/deadline.js';
import { marbles } from '../support/marbles.js';

const flags = { t: true, f: false };
const late = new DeadlineError();

it('passes on a source that ends in time', () =>
  marbles(({ cold, expectObservable }) => {
    expectObservable(cold('-a|').pipe(deadline(5))).toBe('-a|');
    expectObservable(cold('|').pipe(deadline(5))).toBe('|');
    expectObservable(cold('-#').pipe(deadline(5))).toBe('-#');
  }));

it('fails and lets go of a source that does not, whatever it emits', () =>
  marbles(({ cold, expectObservable, expectSubscriptions }) => {
    const source = cold('-a-b---c');
    expectObservable(source.pipe(deadline(5))).toBe('-a-b-#', undefined, late);
    expectSubscriptions(source.subscriptions).toBe('^----!');
  }));

it('counts only the time that is not paused', () =>
  marbles(({ cold, expectObservable }) => {
    const paused = cold('--t----f-t--f', flags);
    expectObservable(cold('-').pipe(deadline(5, paused))).toBe('13ms #', undefined, late);
  }));

it('never fails while paused, and stops listening on unsubscribe', () =>
  marbles(({ cold, expectObservable, expectSubscriptions }) => {
    const paused = cold('t', flags);
    expectObservable(cold('-').pipe(deadline(5, paused)), '^ 99ms !').toBe('');
    expectSubscriptions(paused.subscriptions).toBe('^ 99ms !');
  }));
