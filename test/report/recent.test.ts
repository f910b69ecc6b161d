import { expect, it } from '@jest/globals';
import { decisionsOverTime, hitsOfRule, recentFold } from '../../src/insights/report/recent.js';
import { verdict } from '../journal/store/support.js';

const START = Date.UTC(2026, 0, 1);
const [MINUTE, HOUR] = [60_000, 3_600_000];
const at = (ms) => new Date(START + ms).toISOString();

function given(events) {
  const state = recentFold.initial();
  for (const event of events) recentFold.evolve(state, { event });
  return JSON.parse(JSON.stringify(state));
}

it('counts each verdict in its own step, also one that arrives late, and a paired allow not at all', () => {
  const state = given([
    verdict({ at: at(25_000) }),
    verdict({ at: at(1000), decision: 'deny' }),
    verdict({ at: at(29_999), paired_with: 'trace' }),
  ]);
  expect(decisionsOverTime(state, START, START + 29_999).data).toEqual([
    { at: at(0), allow: 0, deny: 1, hold: 0 },
    { at: at(10_000), allow: 0, deny: 0, hold: 0 },
    { at: at(20_000), allow: 1, deny: 0, hold: 0 },
  ]);
});

it('stays small, and answers for an old period in the coarser steps that it still has', () => {
  const state = given(Array.from({ length: 2880 }, (_, minute) => verdict({ at: at(minute * MINUTE) })));
  expect(Math.max(...state.steps.map(({ length }) => length))).toBe(400);
  expect(decisionsOverTime(state, START + 47 * HOUR, START + 48 * HOUR).step_ms).toBe(10_000);
  expect(decisionsOverTime(state, START, START + HOUR - 1)).toMatchObject({ data: [{ allow: 30 }, { allow: 30 }] });
  expect(decisionsOverTime(state, 0, START)).toBeUndefined();
});

it('counts a call once against each rule that it met, whatever the rule is called', () => {
  const held = {
    rule_id: '__proto__',
    warnings: [{ rule_id: 'note' }, { rule_id: 'note' }],
    shadow: [{ rule_id: 'trial' }],
  };
  const state = given([
    verdict({ ...held, at: at(0), decision: 'hold', code: 'HELD' }),
    verdict({ ...held, at: at(1), decision: 'deny', code: 'HOLD_DENIED', settled_by: 'person' }),
    verdict({ at: at(2), rule_id: 'newer', decision: 'deny', code: 'SOP_RULE', settled_by: 'bridge' }),
  ]);
  expect(['__proto__', 'note', 'trial', 'newer', 'constructor'].map((id) => hitsOfRule(state, id).hits)).toEqual([
    1, 1, 1, 1, 0,
  ]);
  expect(hitsOfRule(state, 'note').last_hit_at).toBe(at(0));
});

it('forgets the rules that were met longest ago, once there are too many', () => {
  const state = given(
    Array.from({ length: 10_001 }, (_, n) => verdict({ at: at(n), decision: 'deny', rule_id: `r${n}` })),
  );
  expect([Object.keys(state.rules).length, hitsOfRule(state, 'r0').hits, hitsOfRule(state, 'r10000').hits]).toEqual([
    9000, 0, 1,
  ]);
});
