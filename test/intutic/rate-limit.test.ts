import { expect, it } from '@jest/globals';
import { RateLimit } from '../../src/integrations/intutic/rate-limit.js';

const NOW = 1_800_000_000_000;
const budget = (remaining, reset = 30) => ({
  statusCode: 200,
  headers: { 'x-ratelimit-limit': '300', 'x-ratelimit-remaining': `${remaining}`, 'x-ratelimit-reset': `${reset}` },
});
const after = (answer) => {
  const limit = new RateLimit();
  limit.begin()(answer, NOW);
  return limit;
};
const waits = (limit, now = NOW) => ['gate', 'events', 'rules'].map((lane) => limit.waitMs(lane, now));

it('paces nothing when it has been told nothing', () => {
  const limit = after({ statusCode: 200, headers: {} });
  for (let sent = 0; sent < 1000; sent += 1) limit.begin();
  expect(waits(limit)).toEqual([0, 0, 0]);
});

it('stops calls first, then events, then rules, until the window resets', () => {
  expect(waits(after(budget(16)))).toEqual([0, 0, 0]);
  expect(waits(after(budget(15)))).toEqual([30_000, 0, 0]);
  expect(waits(after(budget(3)))).toEqual([30_000, 30_000, 0]);
  expect(waits(after(budget(0)))).toEqual([30_000, 30_000, 30_000]);
  expect(waits(after(budget(0)), NOW + 30_000)).toEqual([0, 0, 0]);
});

it.each([
  ['epoch seconds', NOW / 1000 + 20, 20_000],
  ['epoch milliseconds', NOW + 20_000, 20_000],
  ['a clock that is an hour ahead', NOW / 1000 + 3600, 60_000],
  ['a clock that is behind', NOW / 1000 - 3600, 0],
])('reads a reset in %s', (_name, reset, waitMs) => expect(after(budget(0, reset)).waitMs('gate', NOW)).toBe(waitMs));

it.each([
  [{ 'retry-after': '7' }, 7000],
  [{ 'retry-after': new Date(NOW + 9000).toUTCString() }, 9000],
  [{ 'retry-after': '0' }, 1000],
  [{ 'retry-after': '86400' }, 600_000],
  [{ 'retry-after': 'soon', 'x-ratelimit-reset': '5' }, 5000],
  [{}, 1000],
])('waits after a 429 with %j', (headers, waitMs) => {
  expect(waits(after({ statusCode: 429, headers }))).toEqual([waitMs, waitMs, waitMs]);
});

it('counts a request under way, and no longer once it has failed', () => {
  const limit = after(budget(16));
  const settle = limit.begin();
  expect(limit.waitMs('gate', NOW)).toBeGreaterThan(0);
  settle(undefined, NOW);
  expect(limit.waitMs('gate', NOW)).toBe(0);
});

it('does not believe a slow answer to an older request', () => {
  const limit = new RateLimit();
  const [older, newer] = [limit.begin(), limit.begin()];
  newer(budget(0), NOW);
  older(budget(200), NOW);
  expect(limit.waitMs('gate', NOW)).toBe(30_000);
});
