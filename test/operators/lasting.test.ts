import { expect, it } from '@jest/globals';
import { TestScheduler } from 'rxjs/testing';
import { lasting } from '../../operators/lasting.js';

const VALUES = { t: true, f: false };

it.each([
  ['overlooks a short spell', 'ft-f----|', 'f-------|'],
  ['times a spell from its start', 'ft-t-t-f|', 'f---t--f|'],
  ['passes an error on', 't#', '-#'],
])('%s', (_name, source, expected) => {
  new TestScheduler((actual, wanted) => expect(actual).toEqual(wanted)).run(({ cold, expectObservable }) => {
    expectObservable(cold(source, VALUES).pipe(lasting(3))).toBe(expected, VALUES);
  });
});
