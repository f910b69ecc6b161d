import type { Fold } from '../../journal/fold.js';
import type { Account, BudgetSet, Metered, Period, Reservation } from '../../journal/proxy-events.js';
import { accountId, accountsOf, endOfPeriod, periodAt, PERIODS } from './accounts.js';
import { roundUsd } from './prices.js';

/** A reservation with no trace by then belonged to a process that died, and is taken as spent. */
export const ABANDONED_AFTER_MS = 3_600_000;
const SWEEP_EVERY_MS = 60_000;
/** More than one, so that neither a late trace nor one from a clock that ran ahead displaces the present period. */
const PERIODS_KEPT = 3;

/** The days or months that were charged last, the latest first. */
type Spent = { readonly period: string; usd: number }[];
type Books = { reserved: number } & Record<Period, Spent>;

export interface Ledger {
  /** Both by account id. Books are kept for all, so that a new budget counts what was spent before it. */
  readonly budgets: Record<string, { readonly account: Account } & { [P in Period]?: number }>;
  readonly books: Record<string, Books>;
  /** The granted reservations, by trace id. */
  readonly open: Record<string, Reservation>;
  sweptAt: number;
}

/** Where one budget stands. */
export interface BudgetUsage {
  readonly id: string;
  readonly period: Period;
  readonly limit_usd: number;
  readonly used_usd: number;
  /** For requests under way. */
  readonly reserved_usd: number;
  readonly left_usd: number;
}

const isSweepDue = ({ sweptAt }: Ledger, now: number): boolean => Math.abs(now - sweptAt) >= SWEEP_EVERY_MS;

const abandoned = ({ open }: Ledger, now: number): Reservation[] =>
  Object.values(open).filter(({ at }) => now - Date.parse(at) >= ABANDONED_AFTER_MS);

export function budgetUsages(ledger: Ledger, accounts: readonly string[], at: string): BudgetUsage[] {
  // Only an entry brings a sweep, and after a crash there may be none for days.
  const now = Date.parse(at);
  const unswept = isSweepDue(ledger, now) ? abandoned(ledger, now) : [];
  const found: BudgetUsage[] = [];
  for (const id of accounts) {
    for (const period of PERIODS) {
      const limit = ledger.budgets[id]?.[period];
      if (limit === undefined) continue;
      const current = periodAt(period, at);
      let used = ledger.books[id]?.[period].find((spent) => spent.period === current)?.usd ?? 0;
      let reserved = ledger.books[id]?.reserved ?? 0;
      for (const lost of unswept) {
        if (!accountsOf(lost).includes(id)) continue;
        reserved = roundUsd(reserved - lost.usd);
        if (periodAt(period, lost.at) === current) used = roundUsd(used + lost.usd);
      }
      const left_usd = Math.max(0, roundUsd(limit - used - reserved));
      found.push({ id, period, limit_usd: limit, used_usd: used, reserved_usd: reserved, left_usd });
    }
  }
  return found;
}

export type BudgetStatus = Account & Omit<BudgetUsage, 'id'> & { readonly resets_at: string };

export const budgetStatuses = (ledger: Ledger, at: string): BudgetStatus[] =>
  budgetUsages(ledger, Object.keys(ledger.budgets).sort(), at).map(({ id, ...usage }) => ({
    ...ledger.budgets[id]!.account,
    ...usage,
    resets_at: endOfPeriod(usage.period, at).toISOString(),
  }));

export const chargeOf = ({ actualCostUsd, estimatedCostUsd }: Metered): number =>
  actualCostUsd ?? estimatedCostUsd ?? 0;

const booksOf = ({ books }: Ledger, id: string): Books => (books[id] ??= { reserved: 0, daily: [], monthly: [] });

function charge(ledger: Ledger, accounts: readonly string[], usd: number, at: string): void {
  for (const id of accounts) {
    const books = booksOf(ledger, id);
    for (const period of PERIODS) {
      const current = periodAt(period, at);
      const spent = books[period].find((each) => each.period === current) ?? { period: current, usd: 0 };
      spent.usd = roundUsd(spent.usd + usd);
      if (books[period][0] === spent) continue;
      books[period] = [spent, ...books[period].filter((each) => each !== spent)].slice(0, PERIODS_KEPT);
    }
  }
}

function changeReserved(ledger: Ledger, reservation: Reservation, sign: 1 | -1): void {
  for (const id of accountsOf(reservation)) {
    const books = booksOf(ledger, id);
    books.reserved = roundUsd(books.reserved + sign * reservation.usd);
  }
}

/** Every process folds the same entries in the same order, so all agree on who got the last of a budget. */
function reserve(ledger: Ledger, asked: Reservation): void {
  if (budgetUsages(ledger, accountsOf(asked), asked.at).some(({ left_usd }) => left_usd < asked.usd)) return;
  changeReserved(ledger, asked, 1);
  ledger.open[asked.trace_id] = { ...asked, usd: roundUsd(asked.usd + (ledger.open[asked.trace_id]?.usd ?? 0)) };
}

function release(ledger: Ledger, traceId: string): void {
  const reservation = ledger.open[traceId];
  if (!reservation) return;
  changeReserved(ledger, reservation, -1);
  delete ledger.open[traceId];
}

function sweep(ledger: Ledger, now: number): void {
  if (!isSweepDue(ledger, now)) return;
  ledger.sweptAt = now;
  for (const reservation of abandoned(ledger, now)) {
    release(ledger, reservation.trace_id);
    charge(ledger, accountsOf(reservation), reservation.usd, reservation.at);
  }
}

function setBudget({ budgets }: Ledger, { account, period, limit_usd }: BudgetSet): void {
  const id = accountId(account);
  const budget = (budgets[id] ??= { account });
  if (limit_usd === null) delete budget[period];
  else budget[period] = limit_usd;
  if (PERIODS.every((each) => budget[each] === undefined)) delete budgets[id];
}

export const ledgerFold: Fold<Ledger> = {
  name: 'budgets/2',
  events: ['budget_set', 'reservation', 'trace'],
  initial: () => ({ budgets: {}, books: {}, open: {}, sweptAt: 0 }),
  evolve(ledger, { event }) {
    if (event.event === 'budget_set') setBudget(ledger, event);
    if (event.event === 'trace') {
      release(ledger, event.traceId);
      if (chargeOf(event) > 0) charge(ledger, accountsOf(event), chargeOf(event), event.at);
    }
    sweep(ledger, Date.parse(event.at));
    if (event.event === 'reservation') reserve(ledger, event);
  },
};
