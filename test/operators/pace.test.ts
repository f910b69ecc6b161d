import { expect, it } from '@jest/globals';
import { asyncScheduler, defer, Subject } from 'rxjs';
import { pace, QueueFullError } from '../../operators/pace.js';
import { marbles } from '../support/marbles.js';

/** Lets one source start every three frames. */
function everyThird(maxQueued = 10) {
  let nextAt = 0;
  const paced = pace({ waitMs: () => Math.max(0, nextAt - asyncScheduler.now()), maxQueued });
  return (source, waiting?) => defer(() => ((nextAt = asyncScheduler.now() + 3), source)).pipe(paced(waiting));
}

it('adds no wait when none is asked for, and passes on values, completion and errors', () =>
  marbles(({ cold, expectObservable }) => {
    const paced = pace({ waitMs: () => 0, maxQueued: 0 });
    expectObservable(cold('a-b|').pipe(paced())).toBe('a-b|');
    expectObservable(cold('-#').pipe(paced())).toBe('-#');
    expectObservable(cold('-').pipe(paced())).toBe('-');
  }));

it('starts sources in the order they came, even if a newcomer arrives as the wait ends', () =>
  marbles(({ cold, expectObservable }) => {
    const through = everyThird();
    expectObservable(through(cold('a|'))).toBe('a|');
    expectObservable(through(cold('b|'))).toBe('---b|');
    expectObservable(through(cold('c|')), '---^').toBe('------c|');
  }));

it('gives up a place, or a running source, on unsubscribe', () =>
  marbles(({ cold, expectObservable, expectSubscriptions }) => {
    const through = everyThird();
    const [leaver, follower] = [cold('b|'), cold('c')];
    expectObservable(through(cold('a|'))).toBe('a|');
    expectObservable(through(leaver), '^!').toBe('');
    expectObservable(through(follower), '^----!').toBe('---c');
    expectSubscriptions(leaver.subscriptions).toBe([]);
    expectSubscriptions(follower.subscriptions).toBe('---^-!');
  }));

it('refuses at once when the queue is full', () =>
  marbles(({ cold, expectObservable }) => {
    const through = everyThird(1);
    expectObservable(through(cold('a|'))).toBe('a|');
    expectObservable(through(cold('b|'))).toBe('---b|');
    expectObservable(through(cold('c|'))).toBe('#', undefined, new QueueFullError());
  }));

it('says when a source waits and when it stops waiting', () =>
  marbles(({ cold, expectObservable }) => {
    const through = everyThird();
    const waiting = new Subject();
    expectObservable(waiting).toBe('-t-f', { t: true, f: false });
    expectObservable(through(cold('a|'), waiting)).toBe('a|');
    expectObservable(through(cold('b|'), waiting), '-^').toBe('---b|');
  }));

it('leaves no timer behind once the queue is empty', () =>
  marbles(({ cold, expectObservable, flush }) => {
    expectObservable(cold('a').pipe(pace({ waitMs: () => 1000, maxQueued: 1 })()), '^-!').toBe('');
    flush();
    expect(asyncScheduler.now()).toBe(2);
  }));
