import { expect, it } from '@jest/globals';
import fc from 'fast-check';
import { sampleEvents } from '../../../fixtures/stores/events.js';
import { filterColumns } from '../../../src/journal/store/columns.js';
import { pack, unpack } from '../../../src/journal/store/packing.js';
import { seqs, sqlite, verdict } from './support.js';

const HASH = 'c0ffee'.padEnd(64, '12');
const text = fc.oneof(
  fc.string({ unit: 'binary' }),
  fc.constantFrom('s1', 't1', '$&', "$'", '\u0001', '","turn_id":"', '2026-11-14T09:00:07.000Z', HASH, `${HASH}0`),
);
const field = fc.constantFrom('at', 'session_id', 'turn_id', 'targets', 'input_hash', 'finished_at', 'x');
const fields = fc.dictionary(field, fc.oneof(text, fc.array(text), fc.dictionary(field, text), fc.jsonValue()));

it('gives back the very text that it packed', () => {
  const event = fc.tuple(fc.constantFrom(...sampleEvents), fields, fields);
  fc.assert(
    fc.property(event, ([sample, before, after]) => {
      const odd = { input: before, ...sample, ...after, at: sample.at };
      const json = JSON.stringify(odd);
      expect(unpack(pack(json, filterColumns(odd)), filterColumns(odd))).toBe(json);
    }),
    { seed: 15, numRuns: 3000 },
  );
});

it('leaves arguments as plain text, and less than a third of the rest', () => {
  const event = verdict({ input: { to: 'Ada Example, 12 Élm Street' }, input_hash: HASH, policy_hash: HASH });
  const packed = pack(JSON.stringify(event), filterColumns(event));
  expect(packed).toContain('Ada Example, 12 Élm Street');
  expect(packed.length - 26 - 2 * 43).toBeLessThan(JSON.stringify(event).length / 3);
});

const { open, storeWith } = sqlite();

it.each(['TRUEFORGE-serv', 'allowed', '11-14T09', 'ssion-77', 'c0ffee1212', 'false,', 'a,b:{c'])(
  'does not hide %s from a search',
  async (contains) => {
    const event = verdict({ session_id: 'session-77', input: { text: 'a,b:{c' }, input_hash: HASH });
    const other = { event: 'clock', at: '2026-12-01T00:00:00.000Z' };
    expect(await seqs(await open(await storeWith([other, event])), { contains })).toEqual([2]);
  },
);
