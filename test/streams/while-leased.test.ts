import { expect, it } from '@jest/globals';
import { defer, NEVER, of, throwError } from 'rxjs';
import { TestScheduler } from 'rxjs/testing';
import { whileLeased } from '../../streams/while-leased.js';

const run = (test) => new TestScheduler((actual, expected) => expect(actual).toEqual(expected)).run(test);

/** Each attempt gives the next of `outcomes`: a lease's `lost`, an error, or nothing. */
function campaign(outcomes, stopping = NEVER) {
  const seen = { failures: [], released: 0 };
  const attempt = defer(() => {
    const outcome = outcomes.shift();
    if (outcome instanceof Error) return throwError(() => outcome);
    return of(outcome && { lost: outcome, release: () => seen.released++ });
  });
  return { seen, attempt, everyMs: 2, stopping, onFailure: ({ message }) => seen.failures.push(message) };
}

it('waits for the lease, drops the job when it is lost, and starts it anew in the next term', () => {
  const { seen } = run(({ cold, expectObservable, expectSubscriptions }) => {
    const standing = campaign([undefined, new Error('away'), cold('---x'), undefined, NEVER]);
    const job = cold('-a---b|');
    expectObservable(whileLeased(standing, () => job)).toBe('-----a------a---b|');
    expectSubscriptions(job.subscriptions).toBe(['----^--!', '-----------^-----!']);
    return standing;
  });
  expect(seen).toEqual({ failures: ['away'], released: 2 });
});

it('starts no term once stopping, and lets one that has started finish', () =>
  run(({ cold, hot, expectObservable }) => {
    const stopping = hot('---s');
    expectObservable(whileLeased(campaign([undefined, undefined, NEVER], stopping), () => cold('a|'))).toBe('---|');
    expectObservable(whileLeased(campaign([NEVER], stopping), () => cold('-----a|'))).toBe('-----a|');
  }));

it("gives the lease back on the job's error, and on unsubscription", () => {
  const both = [campaign([NEVER]), campaign([NEVER])];
  run(({ cold, expectObservable }) => {
    expectObservable(whileLeased(both[0], () => cold('--#'))).toBe('--#');
    expectObservable(
      whileLeased(both[1], () => NEVER),
      '^--!',
    ).toBe('-');
  });
  expect(both.map(({ seen }) => seen.released)).toEqual([1, 1]);
});
