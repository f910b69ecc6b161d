import { expect, it } from '@jest/globals';
import fc from 'fast-check';
import { mayHoldSecret } from '../../src/scanning/secrets/may-hold-secret.js';
import { PROMPT_SECRETS } from '../../src/scanning/secrets/secret-patterns.js';

const PROSE = 'It is a plain text, of short words. '.repeat(4);

const STARTS = [
  ...['AKIA', 'ghp_', 'github_pat_', 'sk-', 'sk-proj-', 'glpat-', 'xoxb-', 'xapp-1-', 'hooks.slack.com/services/'],
  ...['AIza', 'ya29.', 'GOCSPX-', 'sk_live_', 'whsec_', `SG.${'a'.repeat(16)}.`, 'npm_', 'pypi-AgE', 'hf_', 'vk_'],
  ...['eyJabcd.', 'eyJabcd.efgh.', 'api_key=', 'token": "', 'secret = \\"', 'Bearer ', '://a:b@', '123-45-', 'GB82 '],
  ...['1234567890:AA', '1234567890%3AAA', 'shpat_', 'dp.st.', 'hvs.', 'LTAI'],
  ...['4111 1111 1111 ', '3782-822463-', '411111111111'],
];
const gap = fc.string({
  unit: fc.constantFrom(' ', '\n', '\\', 'n', '"', '.', '=', 'é', '語', '-', 'a'),
  maxLength: 15,
});
const body = fc.string({ unit: fc.constantFrom('A', '7'), maxLength: 36, size: 'max' });

it('misses nothing that the full pattern finds', () => {
  const found = new Set();
  const property = fc.property(gap, fc.constantFrom(...STARTS), body, gap, fc.boolean(), (a, start, rest, b, first) => {
    const text = first ? a + start + rest + b + PROSE : PROSE + a + start + rest + b;
    if (text.search(PROMPT_SECRETS) < 0) return true;
    found.add(start);
    return mayHoldSecret(text);
  });
  fc.assert(property, { seed: 6, numRuns: 10_000 });
  expect(found.size).toBe(STARTS.length);
});

it('passes over prose and code', () => {
  expect(mayHoldSecret(`${PROSE} const total = items.reduceRightwards(sumOfAllThePrices);`)).toBe(false);
});
