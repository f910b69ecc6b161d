import type { Refusal } from '../../core/keys/refusal.js';
import type { Follower } from '../../journal/follower.js';
import type { Journal } from '../../journal/journal.js';
import type { Payer, Reservation, Shortfall } from '../../journal/proxy-events.js';
import { accountsOf, endOfPeriod } from './accounts.js';
import { dollars } from './dollars.js';
import { ABANDONED_AFTER_MS, type BudgetUsage, budgetUsages, type Ledger } from './ledger.js';
import { roundUsd } from './prices.js';

/** How much of what is left of a budget one process may reserve in memory, where no other can see it. */
export const UNJOURNALLED_SHARE = 0.02;
/** When only requests under way stand in the way. */
const SOON_S = 5;

const UNAVAILABLE: Refusal = {
  status: 403,
  code: 'GOVERNANCE_UNAVAILABLE',
  message: 'The journal cannot be written, so no budget can be reserved. Try again later.',
};

const shortfallOf = ({ id, period, limit_usd, left_usd }: BudgetUsage, asked_usd: number): Shortfall => ({
  account: id,
  period,
  limit_usd,
  left_usd,
  asked_usd,
});

function exceeded(short: readonly BudgetUsage[], { usd, at }: Reservation): Refusal {
  const spent = short.filter(({ limit_usd, used_usd }) => limit_usd === 0 || roundUsd(limit_usd - used_usd) < usd);
  const worst = spent.find(({ period }) => period === 'monthly') ?? spent[0] ?? short[0];
  const shortfall = worst && shortfallOf(worst, usd);
  const refusal = { status: 429, code: 'BUDGET_EXCEEDED', shortfall };
  if (!worst || spent.length === 0) {
    const message = `Requests under way have reserved the rest of ${worst ? `the ${worst.period} budget of ${worst.id}` : 'a budget'}. Try again when they end.`;
    return { ...refusal, message, headers: { 'retry-after': String(SOON_S) } };
  }
  const resets = endOfPeriod(worst.period, at);
  return {
    ...refusal,
    message:
      `The ${worst.period} budget of ${worst.id} has ${dollars(worst.left_usd)} left of ${dollars(worst.limit_usd)}, and this request may cost ${dollars(usd)}. ` +
      `Ask for fewer output tokens, raise the budget, or wait until ${resets.toISOString()}.`,
    // Without the second header, the providers' SDKs would sleep for all that time.
    headers: {
      'retry-after': String(Math.ceil((resets.getTime() - Date.parse(at)) / 1000)),
      'x-should-retry': 'false',
    },
  };
}

/** Reserves room in budgets: in memory while that is a sliver of what is left, and through the journal beyond. */
export class Budgets {
  readonly #unjournalled = new Map<string, Reservation>();
  readonly #unjournalledUsd = new Map<string, number>();

  /** `ledger` is a view that `follower` keeps up to date. */
  constructor(
    private readonly ledger: Ledger,
    private readonly journal: Pick<Journal, 'append'>,
    private readonly follower: Pick<Follower, 'batches' | 'catchUp'>,
  ) {
    // The ledger takes on a request's cost in the same step, so it is never counted by neither.
    follower.batches.subscribe((entries) => {
      for (const { event } of entries) if (event.event === 'trace') this.#forget(event.traceId);
    });
  }

  cover(payer: Payer): boolean {
    return accountsOf(payer).some((id) => id in this.ledger.budgets);
  }

  /** What is left of the payer's tightest budget, or Infinity. */
  leftFor(payer: Payer): number {
    const budgets = budgetUsages(this.ledger, accountsOf(payer), new Date().toISOString());
    return Math.max(0, Math.min(...budgets.map(({ id, left_usd }) => left_usd - this.#heldFor(id))));
  }

  /** Holds the amount until the request's trace is journalled. */
  async reserve(asked: Reservation): Promise<Refusal | undefined> {
    this.#forgetAbandoned(Date.parse(asked.at));
    const short = this.#shortOf(asked, 1);
    if (short.length > 0) return exceeded(short, asked);
    if (this.#shortOf(asked, UNJOURNALLED_SHARE).length === 0) return void this.#remember(asked);

    const isGranted = (): boolean => this.ledger.open[asked.trace_id]?.attempt === asked.attempt;
    try {
      await this.journal.append([asked]);
      if (!isGranted()) await this.follower.catchUp();
    } catch {
      return UNAVAILABLE;
    }
    return isGranted() ? undefined : exceeded(this.#shortOf(asked, 1), asked);
  }

  #heldFor(id: string): number {
    return this.#unjournalledUsd.get(id) ?? 0;
  }

  #shortOf(asked: Reservation, share: number): BudgetUsage[] {
    return budgetUsages(this.ledger, accountsOf(asked), asked.at).filter(
      ({ id, limit_usd, left_usd }) => limit_usd === 0 || roundUsd(this.#heldFor(id) + asked.usd) > left_usd * share,
    );
  }

  #count(payer: Payer, usd: number): void {
    for (const id of accountsOf(payer)) this.#unjournalledUsd.set(id, roundUsd(this.#heldFor(id) + usd));
  }

  #remember(asked: Reservation): void {
    const earlier = this.#unjournalled.get(asked.trace_id);
    this.#unjournalled.set(asked.trace_id, earlier ? { ...earlier, usd: roundUsd(earlier.usd + asked.usd) } : asked);
    this.#count(asked, asked.usd);
  }

  #forget(traceId: string): void {
    const reservation = this.#unjournalled.get(traceId);
    if (reservation && this.#unjournalled.delete(traceId)) this.#count(reservation, -reservation.usd);
  }

  /** Those whose trace could not be written. */
  #forgetAbandoned(now: number): void {
    for (const { at, trace_id } of this.#unjournalled.values()) {
      if (now - Date.parse(at) < ABANDONED_AFTER_MS) return;
      this.#forget(trace_id);
    }
  }
}
