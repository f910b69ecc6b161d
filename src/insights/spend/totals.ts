import type { Fold } from '../../journal/fold.js';
import type { Trace } from '../../journal/proxy-events.js';
import { accountId, periodAt } from './accounts.js';
import { chargeOf } from './ledger.js';
import { roundUsd } from './prices.js';

export interface Totals {
  requests: number;
  input_tokens: number;
  output_tokens: number;
  /** As budgets count it, with `estimated_usd` in it. */
  cost_usd: number;
  /** For requests whose usage never arrived, or whose price is not known exactly. */
  estimated_usd: number;
  /** Requests to a model with no price, which `cost_usd` leaves out. */
  unpriced_requests: number;
}

export interface Spending {
  readonly days: Record<string, Totals>;
  /** The month that `members` and `models` cover. */
  month: string;
  members: Record<string, Totals & { readonly workspace: string; readonly member: string | null }>;
  models: Record<string, Totals & { readonly model: string }>;
  modelCount: number;
}

const DAYS_KEPT = 92;
const LATE_MS = 86_400_000;
/** Clients choose the names, so the rest are counted together. */
const MAX_MODELS = 500;
const OTHER_MODELS = '(other)';

export const noTotals = (): Totals => ({
  requests: 0,
  input_tokens: 0,
  output_tokens: 0,
  cost_usd: 0,
  estimated_usd: 0,
  unpriced_requests: 0,
});

export const isUnpriced = (trace: Trace): boolean =>
  trace.actualCostUsd === null && trace.estimatedCostUsd === undefined;

function add(totals: Totals, trace: Trace): void {
  totals.requests++;
  totals.input_tokens += trace.rawInputTokens ?? 0;
  totals.output_tokens += trace.outputTokens ?? 0;
  totals.cost_usd = roundUsd(totals.cost_usd + chargeOf(trace));
  totals.estimated_usd = roundUsd(totals.estimated_usd + (trace.estimatedCostUsd ?? 0));
  if (isUnpriced(trace)) totals.unpriced_requests++;
}

export function sumOf(all: readonly Totals[]): Totals {
  const totals = noTotals();
  for (const key of Object.keys(totals) as (keyof Totals)[]) {
    totals[key] = roundUsd(all.reduce((sum, each) => sum + each[key], 0));
  }
  return totals;
}

function totalsOfDay({ days }: Spending, day: string): Totals {
  if (days[day]) return days[day];
  for (const old of Object.keys(days)
    .sort()
    .slice(0, 1 - DAYS_KEPT))
    delete days[old];
  return (days[day] = noTotals());
}

function totalsOfModel(spending: Spending, name: string): Totals {
  const known = spending.models[`model:${name}`];
  if (known) return known;
  const model = spending.modelCount++ < MAX_MODELS ? name : OTHER_MODELS;
  return (spending.models[`model:${model}`] ??= { model, ...noTotals() });
}

export const spendingFold: Fold<Spending> = {
  name: 'spend/1',
  events: ['trace'],
  initial: () => ({ days: {}, month: '', members: {}, models: {}, modelCount: 0 }),
  evolve(spending, { event: trace }) {
    if (trace.event !== 'trace') return;
    add(totalsOfDay(spending, periodAt('daily', trace.at)), trace);

    const month = periodAt('monthly', trace.at);
    // An earlier month is a late trace, unless the later one came from a clock that ran ahead.
    const isLate = month < spending.month && Date.parse(spending.month) - Date.parse(trace.at) < LATE_MS;
    if (isLate) return;
    if (month !== spending.month) Object.assign(spending, { month, members: {}, models: {}, modelCount: 0 });
    const { workspace, member = null } = trace;
    // A request that no provider saw may name any model and, if it has no key, any workspace.
    const isUnsent = trace.attempts === 0;
    if (isUnsent && member === null) return;
    const id = accountId({ scope: 'member', workspace, member: member ?? '' });
    add((spending.members[id] ??= { workspace, member, ...noTotals() }), trace);
    if (!isUnsent && trace.api !== 'files') add(totalsOfModel(spending, trace.requestedModel), trace);
  },
};
