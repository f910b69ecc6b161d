import { setImmediate as nextTick } from 'node:timers/promises';
import { SEVERITIES } from '../findings/finding.js';
import type { Findings } from '../findings/store/findings.js';
import { roundUsd } from '../spend/prices.js';
import type { DecisionCounts } from './counting.js';
import type { AgentTokens, IncidentCount, Report, Spend } from './report.js';
import type { Period, Rollups } from './rollups.js';
import { addTo, type Figures, HOUR_MS, type Sums } from './sums.js';

const TOP_RULES = 20;
const MOST_STEPS = 200;
const INCIDENTS_PER_TICK = 250;

const total = (all: Iterable<Figures>): Figures => [...all].reduce(addTo, {});

const tallyOf = ({ allow = 0, deny = 0, hold = 0 }: Figures): DecisionCounts => ({ allow, deny, hold });

/** A cost that nobody knows must not pass for zero. */
const known = (usd = 0, unknowns = 0): number | null => (usd === 0 && unknowns > 0 ? null : roundUsd(usd));

const spendOf = (name: string | null, figures: Figures): Spend => ({
  name,
  requests: figures.requests ?? 0,
  input_tokens: figures.input_tokens ?? 0,
  output_tokens: figures.output_tokens ?? 0,
  cost_usd: figures.requests ? known(figures.cost_usd, figures.unpriced_requests) : null,
  unpriced_requests: figures.unpriced_requests ?? 0,
  wasted_requests: figures.wasted_requests ?? 0,
  wasted_tokens: Math.round(figures.wasted_tokens ?? 0),
  wasted_usd: figures.requests ? known(figures.wasted_usd, figures.unpriced_waste) : null,
});

const spendBy = (rows: Sums['tables']['members']): Spend[] =>
  [...rows]
    .map(([name, figures]) => spendOf(name as string | null, figures))
    .sort((a, b) => (b.cost_usd ?? 0) - (a.cost_usd ?? 0) || b.requests - a.requests);

const tokensBy = (rows: Sums['tables']['agents']): AgentTokens[] =>
  [...rows]
    .map(([key, { input_tokens = 0, output_tokens = 0 }]) => {
      const [agent, member] = JSON.parse(key as string) as [string | null, string | null];
      return { agent, member, input_tokens, output_tokens };
    })
    .sort((a, b) => b.input_tokens - a.input_tokens);

function topRules({ tables }: Sums): Report['rules'] {
  const hits = ({ deny, hold, warn, shadow }: Report['rules'][number]): number => deny + hold + warn + shadow;
  return [...tables.rules]
    .map(([id, { deny = 0, hold = 0, warn = 0, shadow = 0 }]) => ({ rule_id: String(id), deny, hold, warn, shadow }))
    .sort((a, b) => hits(b) - hits(a))
    .slice(0, TOP_RULES);
}

/** In steps of an hour, six hours or whole UTC days. */
function timelineOf({ tables }: Sums, { since, until }: Period): Pick<Report, 'step_ms' | 'timeline'> {
  const leastHours = (until.getTime() - since.getTime()) / HOUR_MS / MOST_STEPS;
  const stepMs = HOUR_MS * ([1, 6].find((hours) => hours >= leastHours) ?? 24 * Math.ceil(leastHours / 24));
  const startOf = (ms: number): number => Math.floor(ms / stepMs) * stepMs;

  const steps = new Map<number, Figures>();
  for (let start = startOf(since.getTime()); start <= until.getTime(); start += stepMs) steps.set(start, {});
  for (const [hour, figures] of tables.hours) addTo(steps.get(startOf(hour as number))!, figures);
  const timeline = [...steps].map(([start, figures]) => {
    const [cost_usd, wasted_usd] = [roundUsd(figures.cost_usd ?? 0), roundUsd(figures.wasted_usd ?? 0)];
    return { at: new Date(start).toISOString(), ...tallyOf(figures), cost_usd, wasted_usd };
  });
  return { step_ms: stepMs, timeline };
}

async function incidentCounts(findings: Findings, period: Period): Promise<IncidentCount[]> {
  const counts = new Map<string, IncidentCount>();
  let read = 0;
  for await (const { anomaly_type: type, severity, agent, resolution_status, waste } of findings.incidents(period)) {
    const key = JSON.stringify([type, severity, agent]);
    const { count = 0, open = 0, wasted_tokens = 0 } = counts.get(key) ?? {};
    counts.set(key, {
      ...{ type, severity, agent, count: count + 1, open: open + Number(resolution_status === 'OPEN') },
      wasted_tokens: wasted_tokens + Math.round(waste?.tokens ?? 0),
    });
    if (++read % INCIDENTS_PER_TICK === 0) await nextTick();
  }
  const rank = ({ severity }: IncidentCount): number => SEVERITIES.indexOf(severity);
  return [...counts.values()].sort((a, b) => rank(b) - rank(a) || b.count - a.count);
}

/** It works in short stretches, so that approvals go on meanwhile. */
export async function makeReport(rollups: Rollups, findings: Findings, period: Period): Promise<Report> {
  const sums = await rollups.sumsOf(period);
  const { hours, members, models, agents } = sums.tables;
  // Sums that were saved earlier have such a row, for requests that no provider saw.
  models.delete(null);
  const calls = total(hours.values());
  return {
    since: period.since.toISOString(),
    until: period.until.toISOString(),
    decisions: tallyOf(calls),
    observed: calls.observed ?? 0,
    ...timelineOf(sums, period),
    rules: topRules(sums),
    incidents: await incidentCounts(findings, period),
    trust: (await findings.trustScores()).map(({ userId, currentScore }) => ({ member: userId, score: currentScore })),
    spend: { total: spendOf(null, total(members.values())), by_member: spendBy(members), by_model: spendBy(models) },
    tokens: tokensBy(agents),
  };
}
