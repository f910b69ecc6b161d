import { defer, merge, retry, tap } from 'rxjs';
import { openFindings } from '../../insights/findings/store/findings.js';
import { type List, parse, traceQuery } from '../api/input.js';
import { type Ledger, ledgerFold } from '../../insights/spend/ledger.js';
import { budgetMetrics, traceMetrics } from '../../integrations/telemetry/spend-metrics.js';
import { type SpendReply, spendReply, type TraceItem } from '../../insights/spend/replies.js';
import { spendingFold } from '../../insights/spend/totals.js';
import type { FeatureOf } from './feature.js';

const RETRY_MS = 5000;

export const spend: FeatureOf = ({ store, follower, view, metrics }) => {
  let ledger: Ledger | undefined;
  const count = traceMetrics(metrics);
  budgetMetrics(metrics, () => ledger);
  // A rebuild must not hold up the start.
  const views = (): Promise<unknown> =>
    Promise.all([view(ledgerFold).then(({ state }) => (ledger = state)), view(spendingFold)]);

  return {
    api(api) {
      api.get('/traces', async ({ query }): Promise<List<TraceItem>> => {
        const { before, limit, session, q, since, until } = parse(traceQuery, query);
        const { entries, next } = await store.page(
          { events: ['trace'], sessionId: session, contains: q, since, until },
          { beforeSeq: before, limit },
        );
        const traces = await (await openFindings(store)).scored(entries);
        return {
          data: traces.map((trace) => ({
            ...trace,
            anomalyDetected: trace.complianceScore < 1 || Boolean(trace.findings?.length),
          })),
          next,
        };
      });

      api.get('/spend', async (): Promise<SpendReply> => {
        const [budgets, spending] = await Promise.all([view(ledgerFold), view(spendingFold), follower.catchUp()]);
        return spendReply(budgets.state, spending.state, new Date().toISOString());
      });
    },
    background: merge(
      defer(views).pipe(retry({ delay: RETRY_MS })),
      // Only this process's own, so that a sum over replicas counts each request once.
      store.commits.pipe(
        tap((entries) => {
          for (const { event } of entries) if (event.event === 'trace') count(event);
        }),
      ),
    ),
  };
};
