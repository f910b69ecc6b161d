import type { Evidence } from './finding.js';
import type { RequestUsage } from './detector-input.js';

/** What has been spent against a budget. */
export interface RunningTotal {
  tokens: number;
  usd: number;
  first?: Evidence;
  over?: true;
}

export const emptyTotal = (): RunningTotal => ({ tokens: 0, usd: 0 });

export function add(total: RunningTotal, { input, output, usd }: RequestUsage, evidence: Evidence): void {
  total.tokens += input + output;
  total.usd += usd ?? 0;
  total.first ??= evidence;
}

/** Says by how much, on the one occasion when a total goes over its budget. Raising the budget starts it afresh. */
export function overrun(total: RunningTotal, budget: Pick<RunningTotal, 'tokens' | 'usd'>): string | undefined {
  const wasOver = total.over;
  total.over = total.usd > budget.usd || total.tokens > budget.tokens || undefined;
  if (wasOver || !total.over) return undefined;
  return total.usd > budget.usd
    ? `$${total.usd.toFixed(2)} against a budget of $${budget.usd}`
    : `${total.tokens} tokens against a budget of ${budget.tokens}`;
}

/** Where the spending began, and where it went over. */
export const span = ({ first }: RunningTotal, last: Evidence): Evidence[] =>
  first && first.seq !== last.seq ? [first, last] : [last];
