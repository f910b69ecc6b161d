import { expect, it } from '@jest/globals';
import fc from 'fast-check';
import { findingIn } from '../../src/insights/findings/incident.js';
import { caughtUpFindings } from '../../src/insights/findings/store/catch-up.js';
import { resolveIncident, setTier, tierOf } from '../../src/insights/findings/store/commands.js';
import { openFindings } from '../../src/insights/findings/store/findings.js';
import { clearTables } from '../../src/insights/findings/store/tables.js';
import { Overtaken, FindingsWriter } from '../../src/insights/findings/store/writer.js';
import * as h from './history.js';

const by = { name: 'ada', via: 'key' };
const collect = async (items) => {
  const all = [];
  for await (const item of items) all.push(item);
  return all;
};

const MAKERS = [
  (n, who) => h.times(n + 1, () => h.allowed('ls', who)),
  (n, who) => h.times(n, (i) => h.denied(`rm ${i}`, ['no', 'a.deny_tools', 'a.max_calls', 'a.plan_steps'][n % 4], who)),
  (n, who) => [h.allowed('x', { ...who, actions: [n % 2 ? 'secret_read' : 'http_post'] })],
  (n, who) => [h.observed('x', { ...who, judged: h.refusal(`r${n}`), injection: ['override'], thread_id: 't1' })],
  (n, who) => h.times(6, () => h.trace({ ...who, run_id: 'r', rawInputTokens: 10 ** (n % 4), actualCostUsd: n / 3 })),
  (n, who) => [{ ...(n % 3 ? h.started(`t${n % 3}`, `t${(n % 3) - 1}`) : h.ended('t0')), ...who }],
  (n) => [h.after(n * 0.5 * h.HOUR, h.clock())],
  (n) => [h.outage('TrueForge', n % 2 === 0), h.filterRefused(`${n}.wasm`)],
  (n) => [h.limits({ run_usd: n, depth: 1, idle_minutes: 30 * (n + 1) })],
];

/** Names that a database might choke on, or an object might mistake. */
const NAMES = ['s1', '__proto__', 'é\ud800'];

const bursts = fc.array(
  fc.record({
    make: fc.nat(MAKERS.length - 1),
    n: fc.nat(6),
    who: fc.record({ session_id: fc.constantFrom('unknown', ...NAMES), member: fc.constantFrom('a\0b', ...NAMES) }),
    then: fc.constantFrom('wait', 'take', 'take', 'save', 'save', 'crash', 'rival', 'resolve'),
  }),
  { minLength: 15, maxLength: 40 },
);

async function everything(store) {
  const findings = await caughtUpFindings(store);
  return {
    incidents: await collect(findings.incidents()),
    trust: await findings.trustScores(),
    traces: await findings.scored(await collect(store.read())),
    limits: await findings.limits(),
  };
}

/** The same cases for each kind of store. */
export function storeCases(newStore, numRuns) {
  const using = async (work) => {
    const store = await newStore();
    await work(store).finally(() => store.close());
  };
  const append = (store, ...events) => store.append(h.journal(...events).map(({ event }) => event));

  it('gives the same live, with crashes and rivals, as rebuilt and in memory', async () => {
    const types = new Set();
    const property = fc.asyncProperty(bursts, (steps) =>
      using(async (store) => {
        const groups = steps.map(({ make, n, who }) => MAKERS[make](n, who));
        const events = h.journal(...groups).map(({ event }) => event);
        const findings = await openFindings(store);
        let writer = await FindingsWriter.load(store, findings.db);
        const atHand = [];
        store.commits.subscribe((entries) => atHand.push(...entries));

        for (const [index, { then }] of steps.entries()) {
          await store.append(events.splice(0, groups[index].length));
          if (then === 'wait') continue;
          if (then === 'rival') await caughtUpFindings(store);
          const [open] = then === 'resolve' ? await collect(findings.incidents({ status: 'OPEN' })) : [];
          if (open) await resolveIncident(store, findings, open.incident_id, 'Seen.', by);
          await writer.advance((await store.head())?.seq ?? 0, atHand.splice(0));
          const failure = then === 'save' && (await writer.save().catch((error) => error));
          if (failure) expect(failure).toBeInstanceOf(Overtaken);
          if (failure || then === 'crash') writer = await FindingsWriter.load(store, findings.db);
        }

        const live = await everything(store);
        await clearTables(findings.db);
        expect(await everything(store)).toEqual(live);
        const inMemory = h.given((await collect(store.read())).map(({ event }) => event)).findings;
        expect(live.incidents.map(findingIn)).toEqual(inMemory);
        for (const { type } of inMemory) types.add(type);
      }),
    );
    await fc.assert(property, { seed: 7, numRuns });
    expect(types.size).toBeGreaterThanOrEqual(12);
  });

  it('reads the journal when the entries at hand have a gap', () =>
    using(async (store) => {
      await append(
        store,
        h.times(5, () => h.allowed('ls')),
      );
      const findings = await openFindings(store);
      const writer = await FindingsWriter.load(store, findings.db);
      await writer.advance(
        5,
        (await collect(store.read())).filter(({ seq }) => seq !== 3),
      );
      await writer.save();
      expect(await collect(findings.incidents())).toHaveLength(1);
    }));

  it('lists, filters and pages incidents, from two catch-ups at once', () =>
    using(async (store) => {
      await append(
        store,
        h.times(300, (n) => h.denied('x', 'a.deny_tools', { session_id: `s${n}` })),
        h.outage('TrueForge'),
      );
      const [findings] = await Promise.all([caughtUpFindings(store), caughtUpFindings(store)]);
      const page = await findings.list({ type: 'UNAUTHORIZED_TOOL' }, { page: 2, limit: 2 });
      expect(page).toMatchObject({ data: [{ number: 298 }, { number: 297 }], meta: { total: 300, page: 2, limit: 2 } });
      expect(await collect(findings.incidents({ after: 1 }))).toHaveLength(300);
      expect(await collect(findings.incidents({ session: 's7' }))).toMatchObject([{ seq: 8 }]);
      const period = { since: new Date(h.iso(2000)), until: new Date(h.iso(3000)) };
      expect(await collect(findings.incidents(period))).toMatchObject([{ seq: 2 }, { seq: 3 }]);
    }));

  it('labels a session JUNIOR until a tier is set', () =>
    using(async (store) => {
      await setTier(store, { session_id: 's1', tier: 'SENIOR' }, by);
      await setTier(store, { session_id: 's1', tier: 'STAFF' }, by);
      expect([await tierOf(store, 's1'), await tierOf(store, 's2')]).toMatchObject([
        { tier: 'STAFF' },
        { tier: 'JUNIOR' },
      ]);
    }));
}
