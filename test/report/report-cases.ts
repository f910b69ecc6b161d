import { expect, it } from '@jest/globals';
import fc from 'fast-check';
import { history } from '../../bench/support/large-journal.js';
import { caughtUpFindings } from '../../src/insights/findings/store/catch-up.js';
import { openJournal } from '../../src/journal/store/open.js';
import { makeReport } from '../../src/insights/report/make-report.js';
import { BLOCK_SIZE, Rollups } from '../../src/insights/report/rollups.js';
import { collect } from '../journal/store/support.js';

const sum = (items, of) => items.reduce((total, item) => total + of(item), 0);

/** What must hold on either store. */
export function reportCases(newLocation) {
  it('agrees with a plain count of the entries, wherever a period cuts the blocks', async () => {
    const events = [...history({ entries: 4.5 * BLOCK_SIZE, days: 3, until: Date.UTC(2026, 5, 1) })];
    const store = await openJournal(await newLocation(), { create: true });
    try {
      await store.append(events);
      const findings = await caughtUpFindings(store);
      const rollups = await Rollups.open(store, findings);
      const sources = { store, rollups, findings };
      const whole = { since: new Date(events[0].at), until: new Date(events.at(-1).at) };
      const unsummed = { ...(await makeReport(sources, whole)), generated_at: expect.any(String) };
      expect([(await collect(rollups.rollUp())).length, await collect(rollups.rollUp())]).toEqual([4, []]);
      expect(await makeReport(sources, whole)).toEqual(unsummed);
      expect(unsummed.spend.total.wasted_usd).toBeGreaterThan(0);
      expect(unsummed.incidents).not.toEqual([]);

      const scored = await findings.scored(await collect(store.read({ events: ['trace'] })));
      const incidents = await collect(findings.incidents());
      const edge = fc.oneof(
        fc.nat(events.length - 1),
        fc.constantFrom(0, BLOCK_SIZE - 1, BLOCK_SIZE, events.length - 1),
      );
      await fc.assert(
        fc.asyncProperty(edge, edge, async (one, other) => {
          const [since, until] = [events[one].at, events[other].at].sort();
          const within = (items) =>
            items.filter(({ at, created_at = at }) => since <= created_at && created_at <= until);
          const count = (test) => within(events).filter(test).length;
          const report = await makeReport(sources, { since: new Date(since), until: new Date(until) });

          for (const decision of ['allow', 'deny', 'hold']) {
            const expected = count((event) => event.decision === decision);
            expect([report.decisions[decision], sum(report.timeline, (step) => step[decision])]).toEqual([
              expected,
              expected,
            ]);
          }
          expect(report.observed).toBe(count(({ event }) => event === 'observed'));
          for (const { rule_id, deny } of report.rules) {
            expect(deny).toBe(
              count((event) => event.rule_id === rule_id && event.decision === 'deny' && !event.settled_by),
            );
          }
          expect(sum(report.incidents, (row) => row.count)).toBe(within(incidents).length);
          expect(sum(report.tokens, (row) => row.input_tokens)).toBe(
            sum(within(events), (event) => (event.settled_by ? 0 : (event.tokens?.input ?? 0))),
          );
          expect(report.spend.total.requests).toBe(within(scored).length);
          for (const [rows, key] of [
            [report.spend.by_member, 'member'],
            [report.spend.by_model, 'requestedModel'],
          ]) {
            expect(sum(rows, ({ requests }) => requests)).toBe(within(scored).length);
            for (const { name, cost_usd, wasted_usd } of rows) {
              const traces = within(scored).filter((trace) => trace[key] === name);
              expect(cost_usd).toBeCloseTo(
                sum(traces, ({ actualCostUsd }) => actualCostUsd),
                6,
              );
              expect(wasted_usd).toBeCloseTo(
                sum(traces, ({ waste }) => waste?.usd ?? 0),
                6,
              );
            }
          }
        }),
        { seed: 7, numRuns: 12 },
      );
    } finally {
      await store.close();
    }
  }, 60_000);
}
