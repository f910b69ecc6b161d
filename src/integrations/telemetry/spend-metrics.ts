import { Counter, Gauge, Histogram, type Registry } from 'prom-client';
import type { Trace } from '../../journal/proxy-events.js';
import { budgetStatuses, chargeOf, type Ledger } from '../../insights/spend/ledger.js';
import { isUnpriced } from '../../insights/spend/totals.js';
import { about } from './metric.js';

/** Clients choose models, so no label names one. Returns the function that counts a trace. */
export function traceMetrics(registry: Registry): (trace: Trace) => void {
  const counter = (name: string, help: string, ...labels: string[]): Counter =>
    new Counter({ ...about(registry, `proxy_${name}_total`, help), labelNames: ['api', ...labels] });
  const requests = counter('requests', 'Requests to the model proxy, by enforcement action.', 'action');
  const overBudget = counter('over_budget', 'Requests refused for want of budget.');
  const tokens = counter('tokens', 'Tokens used. Input includes cache_read, and output includes reasoning.', 'kind');
  const spend = counter('spend_usd', 'US dollars spent, as budgets count them.');
  const unpriced = counter('unpriced_requests', 'Requests to a model with no price, which spend leaves out.');
  const duration = new Histogram({
    ...about(registry, 'proxy_request_seconds', 'Time from a request to the end of its answer.'),
    labelNames: ['api'],
    buckets: [0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60, 120, 300],
  });

  return (trace) => {
    const { api, rawInputTokens, cacheReadInputTokens, outputTokens, reasoningTokens } = trace;
    requests.inc({ api, action: trace.enforcementAction });
    duration.observe({ api }, trace.durationMs / 1000);
    spend.inc({ api }, chargeOf(trace));
    if (trace.code === 'BUDGET_EXCEEDED') overBudget.inc({ api });
    if (isUnpriced(trace)) unpriced.inc({ api });
    if (rawInputTokens) tokens.inc({ api, kind: 'input' }, rawInputTokens);
    if (cacheReadInputTokens) tokens.inc({ api, kind: 'cache_read' }, cacheReadInputTokens);
    if (outputTokens) tokens.inc({ api, kind: 'output' }, outputTokens);
    if (reasoningTokens) tokens.inc({ api, kind: 'reasoning' }, reasoningTokens);
  };
}

/** `/metrics` is open, so it shows the fullest budget of each kind and names nobody. */
export function budgetMetrics(registry: Registry, ledger: () => Ledger | undefined): void {
  new Gauge({
    ...about(
      registry,
      'budget_used_ratio',
      'The share that is used of the fullest budget, for each scope and period. Budgets of zero are left out.',
    ),
    labelNames: ['scope', 'period'],
    collect() {
      this.reset();
      const loaded = ledger();
      const budgets = (loaded ? budgetStatuses(loaded, new Date().toISOString()) : [])
        .filter(({ limit_usd }) => limit_usd > 0)
        .map(({ scope, period, used_usd, limit_usd }) => ({ scope, period, ratio: used_usd / limit_usd }));
      for (const { ratio, ...labels } of budgets.sort((a, b) => a.ratio - b.ratio)) this.set(labels, ratio);
    },
  });
}
