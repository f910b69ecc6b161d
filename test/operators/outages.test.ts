import { expect, it } from '@jest/globals';
import { TestScheduler } from 'rxjs/testing';
import { outages } from '../../operators/outages.js';

const TRIES = {
  a: { dependency: 'a' },
  x: { dependency: 'a', problem: 'Refused.' },
  b: { dependency: 'b' },
};

it.each([
  ['tells of the first success only', 'a-a-a|', 'a----|'],
  ['overlooks a short failure', 'a-xxa----|', 'a--------|'],
  ['tells of an outage once, and of its end', 'a-x-x-x-a-a|', 'a----x--a--|'],
  ['keeps dependencies apart', 'xb----|', '-b-x--|'],
  ['passes an error on', 'x#', '-#'],
])('%s', (_name, tries, expected) => {
  new TestScheduler((actual, wanted) => expect(actual).toEqual(wanted)).run(({ cold, expectObservable }) => {
    expectObservable(cold(tries, TRIES).pipe(outages(3))).toBe(expected, TRIES);
  });
});
