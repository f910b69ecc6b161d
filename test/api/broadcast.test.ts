import { Writable } from 'node:stream';
import { setImmediate as nextTick } from 'node:timers/promises';
import { expect, it } from '@jest/globals';
import fc from 'fast-check';
import { Follower } from '../../src/journal/follower.js';
import { Broadcast } from '../../src/service/api/verdicts/broadcast.js';
import { StreamClient } from '../../src/service/api/verdicts/reader.js';
import { verdict } from '../journal/store/support.js';

/** A journal in memory whose reads take a tick for each page, so that commits fall in the middle of them. */
function world() {
  const entries = [];
  const journal = {
    async *read({ afterSeq, beforeSeq }) {
      for (let index = afterSeq; index < beforeSeq - 1; index++) {
        if (index % 100 === 0) await nextTick();
        yield entries[index];
      }
    },
  };
  const follower = new Follower(journal, 0);
  const broadcast = new Broadcast(journal, follower, () => undefined);
  function commit(count) {
    const batch = Array.from({ length: count }, (_, index) => entries.length + index + 1).map((seq) => ({
      seq,
      event: seq % 3 === 0 ? { event: 'intent' } : verdict({ decision: seq % 2 === 0 ? 'deny' : 'allow' }),
    }));
    entries.push(...batch);
    follower.offer(batch);
  }
  function join(afterSeq, filter = {}) {
    const reader = { afterSeq, filter, text: '' };
    const write = (chunk, _encoding, done) => setImmediate(done, void (reader.text += chunk));
    const sink = new Writable({ write, highWaterMark: 50_000 });
    const live = broadcast.add(new StreamClient(sink, { events: ['verdict'], ...filter }, () => false), afterSeq);
    return Object.assign(reader, { live, ended: () => new Promise((resolve) => sink.end(resolve)) });
  }
  return { entries, broadcast, commit, join };
}

const step = fc.oneof(
  fc.record({ commit: fc.constantFrom(1, 2, 30, 700) }),
  fc.record({ back: fc.constantFrom(0, 1, 50, 5000), decision: fc.constantFrom(undefined, 'deny') }),
  fc.record({ ticks: fc.integer({ min: 1, max: 20 }) }),
);

it('gives each reader all that follows its id, in order and once, whenever it joins', async () => {
  await fc.assert(
    fc.asyncProperty(fc.array(step, { minLength: 8, maxLength: 16 }), async (steps) => {
      const { entries, broadcast, commit, join } = world();
      const readers = [];
      for (const { commit: count, back, decision, ticks = 0 } of steps) {
        if (count) commit(count);
        if (back !== undefined) readers.push(join(Math.max(0, entries.length - back), { decision }));
        for (let tick = 0; tick < ticks; tick++) await nextTick();
      }
      await Promise.all(readers.map(({ live }) => live));
      broadcast.heartbeat();
      await Promise.all(readers.map(({ ended }) => ended()));

      for (const { afterSeq, filter, text } of readers) {
        const due = entries
          .slice(afterSeq)
          .filter(({ event }) => event.decision && event.decision === (filter.decision ?? event.decision));
        expect([...text.matchAll(/^id: (\d+)\ndata/gm)].map(([, id]) => Number(id))).toEqual(due.map(({ seq }) => seq));
      }
    }),
    { seed: 5, numRuns: 40 },
  );
});

it('sends what is due before a heartbeat moves the id past it', async () => {
  const { broadcast, commit, join } = world();
  const reader = join(0, { decision: 'deny' });
  await reader.live;
  commit(3);
  broadcast.heartbeat();
  await reader.ended();
  expect(reader.text).toMatch(/^id: 2\ndata: .*\n\n: heartbeat\nid: 3\n\n$/);
});
