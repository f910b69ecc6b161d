import type { ScoredTrace } from '../findings/store/findings.js';
import { periodAt } from './accounts.js';
import { type BudgetStatus, budgetStatuses, type Ledger } from './ledger.js';
import { noTotals, type Spending, sumOf, type Totals } from './totals.js';

/** An item of `GET /api/traces`. */
export type TraceItem = ScoredTrace & { readonly anomalyDetected: boolean };

/** `GET /api/spend`. Members and models are for the UTC month so far, dearest first. */
export interface SpendReply {
  readonly budgets: readonly BudgetStatus[];
  readonly month: string;
  readonly today: Totals;
  readonly this_month: Totals;
  /** Oldest first. A day with no request is left out. */
  readonly by_day: readonly (Totals & { readonly day: string })[];
  /** `member` is null for clients that brought their own provider key. */
  readonly by_member: readonly (Totals & { readonly workspace: string; readonly member: string | null })[];
  readonly by_model: readonly (Totals & { readonly model: string })[];
}

export function spendReply(ledger: Ledger, spending: Spending, at: string): SpendReply {
  const month = periodAt('monthly', at);
  const ranked = <Row extends Totals>(rows: Record<string, Row>): Row[] =>
    spending.month === month ? Object.values(rows).sort((a, b) => b.cost_usd - a.cost_usd) : [];
  const days = Object.keys(spending.days)
    .sort()
    .map((day) => ({ day, ...spending.days[day]! }));
  return {
    budgets: budgetStatuses(ledger, at),
    month,
    today: spending.days[periodAt('daily', at)] ?? noTotals(),
    this_month: sumOf(days.filter(({ day }) => day.startsWith(month))),
    by_day: days,
    by_member: ranked(spending.members),
    by_model: ranked(spending.models),
  };
}
