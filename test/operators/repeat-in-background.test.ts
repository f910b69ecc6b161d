import { it } from '@jest/globals';
import { timer } from 'rxjs';
import { repeatInBackground } from '../../operators/repeat-in-background.js';
import { marbles } from '../support/marbles.js';

it('asks afresh how long to wait after each completion, and stops on unsubscribe', () =>
  marbles(({ cold, expectObservable, expectSubscriptions }) => {
    const source = cold('a|');
    const delays = [1, 3, 9];
    expectObservable(source.pipe(repeatInBackground(() => delays.shift(), timer)), '^ 8ms !').toBe('a-a---a');
    expectSubscriptions(source.subscriptions).toBe(['^!', '--^!', '------^!']);
  }));

it('passes on an error, and leaves an endless source alone', () =>
  marbles(({ cold, expectObservable }) => {
    expectObservable(cold('a#').pipe(repeatInBackground(() => 1, timer))).toBe('a#');
    expectObservable(cold('a').pipe(repeatInBackground(() => 1, timer))).toBe('a');
  }));
