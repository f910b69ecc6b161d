import { expect, it } from '@jest/globals';
import fc from 'fast-check';
import { TooManyLookalikes, ValueIndex } from '../../src/core/secrets/value-index.js';

const word = (minLength, maxLength) =>
  fc.string({ unit: fc.constantFrom('a', 'b', 'á'), minLength, maxLength, size: 'max' });

it('finds each place of each value that has not been deleted', () => {
  const property = fc.property(fc.uniqueArray(word(4, 6)), fc.nat(3), word(0, 200), (values, deleted, text) => {
    const index = new ValueIndex();
    for (const value of values) index.set(value, value);
    for (const value of values.slice(0, deleted)) index.delete(value);
    const found = [];
    index.search(text, 0, text.length, (value, at) => found.push(`${at} ${value}`));

    const placesOf = (value) => [...text].flatMap((_, at) => (text.startsWith(value, at) ? `${at} ${value}` : []));
    expect(found.sort()).toEqual(values.slice(deleted).flatMap(placesOf).sort());
  });
  fc.assert(property, { seed: 14, numRuns: 500 });
});

it('gives up on a text that was made to be slow', () => {
  const index = new ValueIndex();
  for (let length = 4; length < 250; length++) index.set(`${'a'.repeat(length)}b`, true);
  expect(() => index.search('a'.repeat(2 ** 20), 0, 2 ** 20, () => undefined)).toThrow(TooManyLookalikes);
});
