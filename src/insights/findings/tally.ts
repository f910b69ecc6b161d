import type { Evidence } from './finding.js';
import type { Spend } from './detector-input.js';

/** What has been spent against a budget. */
export interface Tally {
  tokens: number;
  usd: number;
  first?: Evidence;
  over?: true;
}

export const emptyTally = (): Tally => ({ tokens: 0, usd: 0 });

export function add(tally: Tally, { input, output, usd }: Spend, evidence: Evidence): void {
  tally.tokens += input + output;
  tally.usd += usd ?? 0;
  tally.first ??= evidence;
}

/** Says by how much, on the one occasion when a tally goes over its budget. Raising the budget starts it afresh. */
export function overrun(tally: Tally, budget: Pick<Tally, 'tokens' | 'usd'>): string | undefined {
  const wasOver = tally.over;
  tally.over = tally.usd > budget.usd || tally.tokens > budget.tokens || undefined;
  if (wasOver || !tally.over) return undefined;
  return tally.usd > budget.usd
    ? `$${tally.usd.toFixed(2)} against a budget of $${budget.usd}`
    : `${tally.tokens} tokens against a budget of ${budget.tokens}`;
}

/** Where the spending began, and where it went over. */
export const span = ({ first }: Tally, last: Evidence): Evidence[] =>
  first && first.seq !== last.seq ? [first, last] : [last];
