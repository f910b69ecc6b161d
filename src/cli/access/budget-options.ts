import { type Command, InvalidArgumentError } from 'commander';
import { PERIODS } from '../../insights/spend/accounts.js';
import type { Stamp } from '../../journal/control-events.js';
import type { Account, BudgetSet, Period } from '../../journal/proxy-events.js';

export type Limits = { readonly [P in Period]?: number | null };

export function parseUsd(text: string): number {
  if (/^\$?(\d{1,9}(\.\d{1,9})?|\.\d{1,9})$/.test(text)) return Number(text.replace('$', ''));
  throw new InvalidArgumentError('Give US dollars in digits, with a point and no commas, such as 25 or 0.50.');
}

export const withLimits = (command: Command): Command =>
  command
    .option('--daily <usd>', 'a budget for each UTC day', parseUsd)
    .option('--monthly <usd>', 'a budget for each UTC month', parseUsd);

export const budgetEvents = (account: Account, limits: Limits, { at, by }: Stamp): BudgetSet[] =>
  PERIODS.flatMap((period) => {
    const limit_usd = limits[period];
    return limit_usd === undefined ? [] : [{ event: 'budget_set', at, account, period, limit_usd, by }];
  });
