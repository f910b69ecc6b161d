import { expect, it } from '@jest/globals';
import fc from 'fast-check';
import { ChangeFeed } from '../../src/adapters/trueforge/api/change-feed.js';

const PAGE = 3;
const newestFirst = (a, b) => b.updatedAt - a.updatedAt || b.id.localeCompare(a.id);
const idsOf = (rows) => rows.map(({ id }) => id).join('');

/** A feed over a list with keyset pages. `stamps` has each session's `updated_at`. */
function feedOver(stamps) {
  const server = { requests: 0, onRequest: () => undefined };
  const rows = () =>
    Object.entries(stamps)
      .map(([id, updatedAt]) => ({ id, updatedAt }))
      .sort(newestFirst);
  async function sessions(token) {
    server.onRequest(++server.requests);
    const rest = rows().filter((row) => !token || newestFirst(JSON.parse(token), row) < 0);
    return { items: rest.slice(0, PAGE), next: rest.length > PAGE ? JSON.stringify(rest[PAGE - 1]) : undefined };
  }
  const feed = new ChangeFeed({ sessions });
  return { server, feed, rows, poll: async (now) => idsOf(await feed.poll(now)) };
}

const seven = () => ({ a: 1, b: 2, c: 3, d: 4, e: 5, f: 6, g: 7 });

it('reads one page at first, leaves the rest to the sweep, and then costs one request a poll', async () => {
  const { server, feed, rows, poll } = feedOver(seven());
  expect([await poll(10), idsOf(feed.missedOf(rows())), idsOf(feed.missedOf(rows()))]).toEqual(['gfe', 'dcba', '']);
  expect([await poll(110), await poll(5000), await poll(9000), server.requests]).toEqual(['', '', '', 4]);
});

it('leaves a fresh change to the poll, and a change stamped long ago to the sweep', async () => {
  const stamps = seven();
  const { feed, rows, poll } = feedOver(stamps);
  await poll(10);
  feed.missedOf(rows());
  Object.assign(stamps, { a: 20, b: 0 });
  expect([idsOf(feed.missedOf(rows())), await poll(110)]).toEqual(['b', 'a']);
});

it('rests less for a minute after a change, but ten times as long as a slow poll took', async () => {
  const stamps = seven();
  const { feed, poll } = feedOver(stamps);
  await poll(0);
  expect(feed.restMs(1)).toBe(100);
  stamps.a = 20;
  await poll(100);
  expect([101, 106, 900].map((now) => feed.restMs(now))).toEqual([25, 60, 100]);
  await poll(60_000);
  expect(feed.restMs(60_001)).toBe(25);
  await poll(61_000);
  expect(feed.restMs(61_001)).toBe(100);
});

it('follows a burst over several pages, even with one stamp, and loses none to a failed page', async () => {
  const stamps = {};
  const { server, poll } = feedOver(stamps);
  await poll(0);
  for (const id of 'abcdefg') stamps[id] = 50;
  server.onRequest = (count) => {
    if (count === 3) throw new Error('failed');
  };
  await expect(poll(100)).rejects.toThrow('failed');
  expect([await poll(200), await poll(300)]).toEqual(['gfedcba', '']);
});

it('misses no change and reports none twice, when rows appear late and between pages', async () => {
  const change = fc.record({ id: fc.constantFrom(...'abcdefghijklmnop'), lagMs: fc.nat(1900) });
  const changes = fc.array(change, { maxLength: 8 });
  const tick = fc.record({
    waitMs: fc.integer({ min: 100, max: 900 }),
    before: changes,
    between: changes,
    fails: fc.nat(6),
  });

  const property = fc.asyncProperty(fc.array(tick, { maxLength: 30, size: 'max' }), async (ticks) => {
    const stamps = {};
    const { server, feed, rows } = feedOver(stamps);
    const reported = [];
    let now = 10_000;
    let commits = 0;
    // The fraction keeps stamps distinct.
    const commit = ({ id, lagMs }) => (stamps[id] = Math.max(stamps[id] ?? 0, now - lagMs) + ++commits / 1e6);
    const poll = async () => reported.push(...(await feed.poll(now).catch(() => [])));

    await poll();
    for (const { waitMs, before, between, fails } of ticks) {
      now += waitMs;
      before.forEach(commit);
      server.requests = 0;
      server.onRequest = (count) => {
        if (count === 2) between.forEach(commit);
        if (count === fails) throw new Error('failed');
      };
      await poll();
    }
    server.onRequest = () => undefined;
    for (const end = now + 2500; now < end; now += 100) await poll();

    expect(reported).toEqual(expect.arrayContaining(rows()));
    expect(new Set(reported.map((row) => JSON.stringify(row))).size).toBe(reported.length);
  });
  await fc.assert(property, { seed: 17, numRuns: 300 });
});
