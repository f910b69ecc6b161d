import { expect, it } from '@jest/globals';
import { of, Subject } from 'rxjs';
import { limitConcurrency } from '../../operators/limit-concurrency.js';
import { marbles } from '../support/marbles.js';

it('runs no more than the limit at once, and the rest in order', () =>
  marbles(({ cold, expectObservable, expectSubscriptions }) => {
    const limited = limitConcurrency(2, 50);
    const source = cold('---|');
    const expected = ['---|', '---|', '------|', '------|', '---------|'];
    for (const diagram of expected) expectObservable(source.pipe(limited)).toBe(diagram);
    expectSubscriptions(source.subscriptions).toBe(['^--!', '^--!', '---^--!', '---^--!', '------^--!']);
  }));

it.each([
  ['is empty', '--|', '^', '--|', '--x|'],
  ['fails', '--#', '^', '--#', '--x|'],
  ['is unsubscribed', '-', '^-!', '', '--x|'],
  ['gives its first value', '--v---|', '^', '--v---|', '--x|'],
  ['is stuck, and leaves it running', '80ms v', '^', '80ms v', '50ms x|'],
])('frees a place when its holder %s', (_name, first, subscription, ofFirst, ofSecond) =>
  marbles(({ cold, expectObservable }) => {
    const limited = limitConcurrency(1, 50);
    expectObservable(cold(first).pipe(limited), subscription).toBe(ofFirst);
    expectObservable(cold('x|').pipe(limited)).toBe(ofSecond);
  }),
);

it('frees a place once, though its holder is slow, emits and ends', () =>
  marbles(({ cold, expectObservable }) => {
    const limited = limitConcurrency(1, 4);
    expectObservable(cold('-----v|').pipe(limited)).toBe('-----v|');
    expectObservable(cold('---|').pipe(limited)).toBe('-------|');
    expectObservable(cold('x|').pipe(limited)).toBe('-------x|');
  }));

it('never starts a source that was unsubscribed while it waited', () =>
  marbles(({ cold, expectObservable, expectSubscriptions }) => {
    const limited = limitConcurrency(1, 50);
    const impatient = cold('x|');
    expectObservable(cold('---|').pipe(limited)).toBe('---|');
    expectObservable(impatient.pipe(limited), '^!').toBe('');
    expectObservable(cold('y|').pipe(limited)).toBe('---y|');
    expectSubscriptions(impatient.subscriptions).toBe([]);
  }));

it('drains a long queue of sources that end at once', () => {
  const limited = limitConcurrency(1, 50);
  const holder = new Subject();
  let ended = 0;
  holder.pipe(limited).subscribe();
  for (let count = 0; count < 20_000; count++) limited(of(1)).subscribe({ complete: () => ended++ });
  expect(ended).toBe(0);
  holder.complete();
  expect(ended).toBe(20_000);
});
