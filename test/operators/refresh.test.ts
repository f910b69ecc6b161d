import { it } from '@jest/globals';
import { refresh } from '../../operators/refresh.js';
import { marbles } from '../support/marbles.js';

const SCHEDULE = { firstMs: 4, everyMs: 6, restMs: 3 };

it.each([
  // What it does, the demand, each run, the result, and when runs ran.
  ['keeps to the schedule with no demand', '-', '-a|', '-----a-------a', ['----^-!', '------------^-!']],
  ['starts the first run on demand', '-d', '-a|', '--a-------a', ['-^-!', '---------^-!']],
  ['ignores demand during a run and the rest after it', '-dddd', '-a|', '--a-------a', ['-^-!', '---------^-!']],
  ['runs early on demand after the rest', '-d-----d', '-a|', '--a-----a', ['-^-!', '-------^-!']],
  ['fails with a run', '-', '-#', '-----#', ['----^!']],
])('%s', (_name, demand, running, result, runs) =>
  marbles(({ hot, cold, expectObservable, expectSubscriptions }) => {
    const job = cold(running);
    expectObservable(hot(demand).pipe(refresh(job, SCHEDULE)), '^ 13ms !').toBe(result);
    expectSubscriptions(job.subscriptions).toBe(runs);
  }),
);

it('drops the run under way when unsubscribed', () =>
  marbles(({ hot, cold, expectObservable, expectSubscriptions }) => {
    const job = cold('----a|');
    expectObservable(hot('-d').pipe(refresh(job, SCHEDULE)), '^--!').toBe('');
    expectSubscriptions(job.subscriptions).toBe(['-^-!']);
  }));
