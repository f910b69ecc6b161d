import { it } from '@jest/globals';
import { map, take } from 'rxjs';
import { perKey } from '../../operators/per-key.js';
import { marbles } from '../support/marbles.js';

/** Each letter has a worker, which gives the place of each value in its own life and ends after two. */
const counted = () =>
  perKey(
    (letter) => letter,
    (letters) =>
      letters.pipe(
        take(2),
        map((_letter, index) => String(index + 1)),
      ),
  );

it.each([
  ['gives each key a worker of its own', 'a-b-a-b|', '1-1-2-2|'],
  ['starts a new worker for a key whose worker ended', 'aaaaa|', '12121|'],
  ['loses no value that comes just as a worker ends', '(aaa)|', '(121)|'],
  ['completes with an empty source', '|', '|'],
  ['stays open with an endless source, when no worker is left', 'aa-', '12-'],
  ['passes on a failure', 'a-#', '1-#'],
])('%s', (_name, source, expected) =>
  marbles(({ cold, expectObservable }) => {
    expectObservable(cold(source).pipe(counted())).toBe(expected);
  }),
);

it.each([
  ['waits for its workers after the source ends', 'ab|', '---x|', '^', '---xx|', ['^---!', '-^---!']],
  ['fails with a worker, and lets go of the others', 'ab', '--#', '^', '--#', ['^-!', '-^!']],
  ['lets go of its workers on unsubscribe', 'ab', '-', '^--!', '', ['^--!', '-^-!']],
])('%s', (_name, source, working, subscription, expected, workers) =>
  marbles(({ cold, expectObservable, expectSubscriptions }) => {
    const work = cold(working);
    expectObservable(cold(source).pipe(perKey(String, () => work)), subscription).toBe(expected);
    expectSubscriptions(work.subscriptions).toBe(workers);
  }),
);
