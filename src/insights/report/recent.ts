import { isCounted } from '../../journal/events.js';
import type { Fold } from '../../journal/fold.js';
import { type CountChange, countChangesOf, hitsOf, safeKey, noDecisions, type DecisionCounts } from './counting.js';

/** Each resolution keeps its newest steps that are not empty: at least an hour, 6 hours, a day, a week, 45 days, 2 years. */
const STEPS_MS = [10_000, 60_000, 300_000, 1_800_000, 10_800_000, 172_800_000] as const;
const KEPT_STEPS = 400;
/** Past this many rule ids, those that were hit longest ago are forgotten. */
const KEPT_RULES = 10_000;

type Bucket = [startMs: number, allow: number, deny: number, hold: number];
const COLUMN = { allow: 1, deny: 2, hold: 3 } as const;

/** Decisions over time, and how often each rule was met. */
export interface Recent {
  /** For each resolution, oldest first. */
  readonly steps: Bucket[][];
  rules: Record<string, { hits: number; last_hit_at: string }>;
  ruleCount: number;
}

function count(steps: Bucket[], startMs: number, { decision, by }: CountChange): void {
  const column = COLUMN[decision];
  // Processes that share a store may append a little out of order.
  let index = steps.findLastIndex(([start]) => start <= startMs);
  if (by < 0 && (steps[index]?.[0] !== startMs || steps[index]![column] === 0)) return;
  if (steps[index]?.[0] !== startMs) steps.splice(++index, 0, [startMs, 0, 0, 0]);
  steps[index]![column] += by;
  if (steps.length > KEPT_STEPS) steps.shift();
}

function hit(recent: Recent, ruleId: string, at: string): void {
  const hits = recent.rules[safeKey(ruleId)]?.hits ?? 0;
  recent.rules[safeKey(ruleId)] = { hits: hits + 1, last_hit_at: at };
  if (hits > 0 || ++recent.ruleCount <= KEPT_RULES) return;
  const byTime = Object.entries(recent.rules).sort(([, a], [, b]) => b.last_hit_at.localeCompare(a.last_hit_at));
  recent.ruleCount = KEPT_RULES * 0.9;
  recent.rules = Object.fromEntries(byTime.slice(0, recent.ruleCount));
}

export const recentFold: Fold<Recent> = {
  name: 'recent/1',
  events: ['verdict'],
  initial: () => ({ steps: STEPS_MS.map(() => []), rules: {}, ruleCount: 0 }),
  evolve(recent, { event }) {
    if (event.event !== 'verdict' || !isCounted(event)) return;
    for (const change of countChangesOf(event)) {
      const at = Date.parse(change.at);
      STEPS_MS.forEach((stepMs, resolution) => count(recent.steps[resolution]!, at - (at % stepMs), change));
    }
    for (const [ruleId] of hitsOf(event)) hit(recent, ruleId, event.at);
  },
};

export const hitsOfRule = ({ rules }: Recent, ruleId: string): { hits: number; last_hit_at: string | null } =>
  rules[safeKey(ruleId)] ?? { hits: 0, last_hit_at: null };

/** The steps that touch a period, at the finest resolution that still covers it. Undefined if none does. */
export function decisionsOverTime(
  recent: Recent,
  since: number,
  until: number,
): { step_ms: number; data: (DecisionCounts & { at: string })[] } | undefined {
  const resolution = STEPS_MS.findIndex((stepMs, index) => {
    const steps = recent.steps[index]!;
    return until - since < stepMs * KEPT_STEPS && (steps.length < KEPT_STEPS || steps[0]![0] <= since);
  });
  const stepMs = STEPS_MS[resolution];
  if (stepMs === undefined) return undefined;
  const tallies = new Map(
    recent.steps[resolution]!.map(([start, allow, deny, hold]) => [start, { allow, deny, hold }]),
  );
  const data = [];
  for (let start = Math.floor(since / stepMs) * stepMs; start <= until; start += stepMs) {
    data.push({ at: new Date(start).toISOString(), ...(tallies.get(start) ?? noDecisions()) });
  }
  return { step_ms: stepMs, data };
}
