import type { Trace } from '../journal/proxy-events.js';
import type { BudgetStatus } from './ledger.js';
import type { Totals } from './totals.js';

/** An item of `GET /api/traces`. */
export interface TraceItem extends Trace {
  readonly seq: number;
  readonly complianceScore: number | null;
  readonly tokenUtility: 'USEFUL' | 'WASTED' | null;
  readonly anomalyDetected: boolean;
}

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
