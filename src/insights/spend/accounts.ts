import type { Account, Payer, Period } from '../../journal/proxy-events.js';

export const PERIODS: readonly Period[] = ['daily', 'monthly'];

/** No workspace or member has a space in its name, so these never collide. It reads well in a message, too. */
export function accountId(account: Account): string {
  if (account.scope === 'key') return `key ${account.key}`;
  return `${account.scope === 'member' ? `member ${account.member} of ` : ''}workspace ${account.workspace}`;
}

/** The ids of the accounts that a payer's requests count against. */
export function accountsOf({ workspace, member, key }: Payer): string[] {
  const ids = [accountId({ scope: 'workspace', workspace })];
  if (member !== undefined) ids.push(accountId({ scope: 'member', workspace, member }));
  if (key !== undefined) ids.push(accountId({ scope: 'key', key }));
  return ids;
}

/** The UTC day or month of an ISO time. Later ones sort later. */
export const periodAt = (period: Period, at: string): string => at.slice(0, period === 'daily' ? 10 : 7);

export function endOfPeriod(period: Period, at: string): Date {
  const end = new Date(periodAt(period, at));
  if (period === 'daily') end.setUTCDate(end.getUTCDate() + 1);
  else end.setUTCMonth(end.getUTCMonth() + 1);
  return end;
}
