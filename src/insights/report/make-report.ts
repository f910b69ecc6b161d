import { setImmediate as nextTick } from 'node:timers/promises';
import type { Store } from '../../journal/store/open.js';
import { SEVERITIES } from '../findings/finding.js';
import type { Findings } from '../findings/store/findings.js';
import { roundUsd } from '../spend/prices.js';
import { scopeOf } from './archived.js';
import { AUDIT_KINDS } from './audit/kinds.js';
import { coveringCheckpoint } from './checkpoint.js';
import type { DecisionCounts } from './counting.js';
import type {
  AgentTokens,
  IncidentCount,
  OfPeriod,
  Period,
  Report,
  Spend,
  SpendReport,
  Timeline,
  ToolsReport,
} from './report.js';
import type { Rollups } from './rollups.js';
import { addTo, type Figures, HOUR_MS, MOST_TOOLS, type Sums } from './sums.js';

const MOST_STEPS = 200;
const INCIDENTS_PER_TICK = 250;

export interface ReportSources {
  readonly store: Store;
  readonly rollups: Rollups;
  readonly findings: Findings;
  /** Has the journal's head signed, for a period that no checkpoint covers yet. */
  readonly sign?: () => Promise<void>;
}

const total = (all: Iterable<Figures>): Figures => [...all].reduce(addTo, {});

/** A denial may overtake an allow that has since been archived. */
const tallyOf = ({ allow = 0, deny = 0, hold = 0 }: Figures): DecisionCounts => ({
  allow: Math.max(0, allow),
  deny,
  hold,
});

/** A cost that nobody knows must not pass for zero. */
const known = (usd = 0, unknowns = 0): number | null => (usd === 0 && unknowns > 0 ? null : roundUsd(usd));

const spendOf = (name: string | null, figures: Figures): Spend => ({
  name,
  requests: figures.requests ?? 0,
  input_tokens: figures.input_tokens ?? 0,
  output_tokens: figures.output_tokens ?? 0,
  cost_usd: figures.requests ? known(figures.cost_usd, figures.unpriced_requests) : null,
  estimated_usd: roundUsd(figures.estimated_usd ?? 0),
  unpriced_requests: figures.unpriced_requests ?? 0,
  unmetered_requests: figures.unmetered_requests ?? 0,
  unsent_requests: figures.unsent_requests ?? 0,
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

function rulesIn({ tables }: Sums): Report['rules'] {
  const hits = ({ deny, hold, warn, shadow }: Report['rules'][number]): number => deny + hold + warn + shadow;
  return [...tables.rules]
    .map(([id, { deny = 0, hold = 0, warn = 0, shadow = 0 }]) => ({ rule_id: String(id), deny, hold, warn, shadow }))
    .sort((a, b) => hits(b) - hits(a));
}

/** In steps of an hour, six hours or whole UTC days. */
function timelineOf({ tables }: Sums, scope: OfPeriod): Timeline {
  const [since, until] = [new Date(scope.archived_until ?? scope.since), new Date(scope.until)];
  const leastHours = (until.getTime() - since.getTime()) / HOUR_MS / MOST_STEPS;
  const stepMs = HOUR_MS * ([1, 6].find((hours) => hours >= leastHours) ?? 24 * Math.ceil(leastHours / 24));
  const startOf = (ms: number): number => Math.floor(ms / stepMs) * stepMs;

  const steps = new Map<number, Figures>();
  for (let start = startOf(since.getTime()); start <= until.getTime(); start += stepMs) steps.set(start, {});
  for (const [hour, figures] of tables.hours) addTo(steps.get(startOf(hour as number)) ?? {}, figures);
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

function spendIn(sums: Sums, scope: OfPeriod): SpendReport {
  const { members, models } = sums.tables;
  const spend = {
    total: spendOf(null, total(members.values())),
    by_member: spendBy(members),
    by_model: spendBy(models),
  };
  return { ...scope, ...timelineOf(sums, scope), spend };
}

/** Spend, Traces and Report in the console all show these figures. */
export async function spendReport({ store, rollups }: ReportSources, period: Period): Promise<SpendReport> {
  const scope = await scopeOf(store, period);
  return spendIn(await rollups.sumsOf(period), scope);
}

export async function toolsReport({ store, rollups }: ReportSources, period: Period): Promise<ToolsReport> {
  const scope = await scopeOf(store, period);
  const rows = (await rollups.sumsOf(period)).tables.tools;
  const tools = [...rows].map(([key, { unjudged = 0, ...judged }]) => {
    const [agent, member, server, tool] = JSON.parse(key as string) as [string, string, string, string];
    return { agent, member, server, tool, judged, unjudged };
  });
  return { ...scope, tools, complete: rows.size < MOST_TOOLS };
}

/** It works in short stretches, so that approvals go on meanwhile. */
export async function makeReport(sources: ReportSources, period: Period): Promise<Report> {
  const { store, rollups, findings, sign } = sources;
  const scope = await scopeOf(store, period);
  const checkpoint = await coveringCheckpoint(store, period, sign);
  const sums = await rollups.sumsOf(period);
  const { hours, agents, audit } = sums.tables;
  const calls = total(hours.values());
  const counts = AUDIT_KINDS.map((kind) => [kind, audit.get(kind)?.count ?? 0]);
  return {
    ...scope,
    generated_at: new Date().toISOString(),
    checkpoint,
    erased: calls.erased ?? 0,
    decisions: tallyOf(calls),
    observed: calls.observed ?? 0,
    audit_counts: Object.fromEntries(counts) as Report['audit_counts'],
    rules: rulesIn(sums),
    incidents: await incidentCounts(findings, period),
    trust: (await findings.trustScores()).map(({ userId, currentScore }) => ({ member: userId, score: currentScore })),
    ...spendIn(sums, scope),
    tokens: tokensBy(agents),
  };
}
