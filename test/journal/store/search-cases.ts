import { expect, it } from '@jest/globals';
import fc from 'fast-check';
import { collect, seqs, verdict } from './support.js';

const START = Date.parse('2026-11-14T00:00:00Z');
const ENTRIES = 18_000;
const NOTES = ['plain', '100% "Sure"_of\\it!', 'ÉTÉ été\nПривет'];

/** A second apart. Some are a little early, a few are hours late, and near the end one clock is days ahead. */
function eventAt(n) {
  const skewMs = n === ENTRIES - 900 ? 5e8 : n % 3001 === 3000 ? -5e6 : n % 7 === 0 ? -30_000 : 0;
  const common = { at: new Date(START + n * 1000 + skewMs).toISOString(), session_id: n % 97 ? 'busy' : `s${n % 5}` };
  const note = NOTES[n % 1009 < 3 ? n % 1009 : 0];
  if (n % 5000 === 11) return { event: 'halt', at: common.at, note };
  if (n % 2) return { event: 'trace', ...common, note };
  const decision = n % 50 === 0 ? 'deny' : n % 1234 === 0 ? 'hold' : 'allow';
  return n % 6
    ? { event: 'intent', ...common }
    : verdict({ ...common, decision, note, tool: n % 900 ? 'shell' : 'rare' });
}

const matches = (
  event,
  seq,
  { afterSeq = 0, beforeSeq = Infinity, events, sessionId, tool, decision, contains, since, until },
) =>
  seq > afterSeq &&
  seq < beforeSeq &&
  (!events || events.includes(event.event)) &&
  (!sessionId || event.session_id === sessionId) &&
  (!tool || [event.tool, `mcp__ops__${event.tool}`].includes(tool)) &&
  (!decision || event.decision === decision) &&
  (!contains || !!event.note?.toLowerCase().includes(contains.toLowerCase())) &&
  (!since || Date.parse(event.at) >= since) &&
  (!until || Date.parse(event.at) <= until);

const sometimes = (arbitrary) => fc.oneof({ arbitrary: fc.constant(undefined), weight: 2 }, arbitrary);
const time = fc.integer({ min: -100, max: ENTRIES + 100 }).map((second) => new Date(START + second * 1000));
const filters = fc.record({
  afterSeq: sometimes(fc.nat(ENTRIES / 2)),
  beforeSeq: sometimes(fc.integer({ min: ENTRIES / 2, max: ENTRIES + 5 })),
  events: sometimes(fc.subarray(['verdict', 'trace', 'halt', 'alert'], { minLength: 1 })),
  sessionId: sometimes(fc.constantFrom('busy', 's1')),
  tool: sometimes(fc.constantFrom('shell', 'mcp__ops__rare')),
  decision: sometimes(fc.constantFrom('allow', 'deny', 'hold')),
  contains: sometimes(fc.constantFrom('0% "sure"_OF\\it!', 'É\nпРИ', 'привет', 'pl_in', 'p%n')),
  since: sometimes(time),
  until: sometimes(time),
});

export function searchCases({ open, storeWith }) {
  it('reads and pages exactly what a filter matches, whatever the clocks did', async () => {
    const events = Array.from({ length: ENTRIES }, (_, n) => eventAt(n));
    const journal = await open();
    await journal.append(events);

    const picked = [
      { until: new Date(START + 1100_000) },
      { since: new Date(START + 17_500_000) },
      { events: ['trace', 'halt'], contains: 'été' },
      { sessionId: 'busy', tool: 'rare' },
      { decision: 'deny', events: ['verdict'] },
    ];
    for (const filter of [...picked, ...fc.sample(filters, { seed: 8, numRuns: 40, unbiased: true })]) {
      const expected = events.flatMap((event, n) => (matches(event, n + 1, filter) ? [n + 1] : []));
      const paged = [];
      let beforeSeq;
      do {
        const { entries, next } = await journal.page(filter, { beforeSeq, limit: 100 });
        expect(entries.length).toBeLessThanOrEqual(100);
        paged.push(...entries.map(({ seq }) => seq));
        beforeSeq = next;
      } while (beforeSeq !== undefined);
      expect({ filter, read: await seqs(journal, filter), paged: paged.reverse() }).toEqual({
        filter,
        read: expected,
        paged: expected,
      });
    }
  }, 120_000);

  it('gives no next page after the last entry', async () => {
    const journal = await open();
    await journal.append([verdict(), verdict(), verdict(), verdict()]);
    const first = await journal.page({}, { limit: 2 });
    expect(first).toMatchObject({ entries: [{ seq: 4 }, { seq: 3 }], next: 3 });
    expect(await journal.page({}, { beforeSeq: 3, limit: 2 })).toEqual({
      entries: [expect.anything(), expect.anything()],
    });
  });

  it('bounds batches and pages by their bytes, and leaves no entry out', async () => {
    const sizes = Array.from({ length: 60 }, (_, n) => (n % 3 === 0 ? 10 : 400_000));
    const store = await open(await storeWith(sizes.map((size) => verdict({ input: { text: 'x'.repeat(size) } }))));
    const sizesOf = (entries) => entries.map(({ event }) => event.input.text.length);
    const pages = [await store.page({}, { limit: 1000 })];
    while (pages.at(-1).next) pages.push(await store.page({}, { limit: 1000, beforeSeq: pages.at(-1).next }));
    const batches = await collect(store.readBatches({ contains: 'xxx' }));

    expect(sizesOf(batches.flat())).toEqual(sizes);
    expect(sizesOf(pages.flatMap(({ entries }) => entries))).toEqual(sizes.toReversed());
    expect(Math.max(...batches.map((batch) => JSON.stringify(batch).length))).toBeLessThan(1.5e6);
    expect(Math.max(...pages.map((page) => JSON.stringify(page).length))).toBeLessThan(3e6);
    expect(await store.verify()).toMatchObject({ ok: true, entries: 60 });
  });
}
