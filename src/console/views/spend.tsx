import type { VNode } from 'preact';
import type { BudgetStatus } from '../../insights/spend/ledger.js';
import type { SpendReply } from '../../insights/spend/replies.js';
import { get } from '../data/api.js';
import { useResource } from '../data/hooks.js';
import { compact, count, sentenceCase, usd } from '../format.js';
import { Chart, type Series } from '../parts/chart.js';
import { Bar, Time } from '../parts/labels.js';
import { Card, Figures, Page } from '../parts/layout.js';
import { costOf, SpendTable } from '../parts/spend-table.js';
import { Empty, Loaded } from '../parts/states.js';
import { type Column, TableCard } from '../parts/table.js';
import { Text } from '../parts/text.js';

const DAY_MS = 86_400_000;
const DAYS = 30;

const COST: Series<{ cost: number }>[] = [{ label: 'Cost', tone: 'info', value: ({ cost }) => cost }];

/** The bridge leaves out a day with no request, and a chart needs them all. */
function lastDays({ by_day }: SpendReply): { at: string; cost: number }[] {
  return Array.from({ length: DAYS }, (_, index) => {
    const day = new Date(Date.now() - (DAYS - 1 - index) * DAY_MS).toISOString().slice(0, 10);
    // With no zone it is local midnight, so the bar stands at its own date on the axis.
    return { at: `${day}T00:00`, cost: by_day.find((totals) => totals.day === day)?.cost_usd ?? 0 };
  });
}

function accountOf(budget: BudgetStatus): string {
  if (budget.scope === 'key') return `Key ${budget.key}`;
  return budget.scope === 'member' ? `Member ${budget.member} of ${budget.workspace}` : `Workspace ${budget.workspace}`;
}

function Used({ of: { used_usd, limit_usd } }: { of: BudgetStatus }): VNode {
  const share = limit_usd > 0 ? used_usd / limit_usd : 1;
  return <Bar value={usd(used_usd)} share={share} tone={share >= 1 ? 'bad' : share >= 0.8 ? 'wait' : 'good'} />;
}

const BUDGETS: Column<BudgetStatus>[] = [
  { head: 'For', cell: (budget) => <Text of={accountOf(budget)} /> },
  { head: 'Period', width: 6, cell: ({ period }) => sentenceCase(period) },
  { head: 'Limit', width: 7, kind: 'number', cell: ({ limit_usd }) => usd(limit_usd) },
  { head: 'Used', width: 11, kind: 'number', cell: (budget) => <Used of={budget} /> },
  { head: 'Left', width: 7, kind: 'number', cell: ({ left_usd }) => usd(left_usd) },
  { head: 'Resets', width: 9.5, cell: ({ resets_at }) => <Time at={resets_at} /> },
];

function Sections({ spend }: { spend: SpendReply }): VNode {
  const { today, this_month: month } = spend;
  const members = spend.by_member.map((row) => ({ ...row, name: row.member && `${row.member} (${row.workspace})` }));
  const noBudget = (
    <Empty title="No budget is set">
      Set one with <code>trueforge-bridge budgets set</code>.
    </Empty>
  );
  return (
    <>
      <Figures
        of={[
          { label: 'Today', value: costOf(today) },
          { label: 'This month', value: costOf(month) },
          { label: 'Requests this month', value: count(month.requests) },
          { label: 'Tokens this month', value: compact(month.input_tokens + month.output_tokens) },
          {
            label: 'Requests with no price',
            value: count(month.unpriced_requests),
            tone: month.unpriced_requests > 0 ? 'wait' : undefined,
          },
        ]}
      />
      <Card title={`The last ${DAYS} days`}>
        <Chart label="Spend by day" points={lastDays(spend)} stepMs={DAY_MS} series={COST} format={usd} />
      </Card>
      <TableCard label="Budgets" columns={BUDGETS} rows={spend.budgets} empty={noBudget} />
      <div class="pairs">
        <SpendTable by="Member" rows={members} />
        <SpendTable by="Model" rows={spend.by_model.map((row) => ({ ...row, name: row.model }))} />
      </div>
    </>
  );
}

export function Spend(): VNode {
  const spend = useResource(() => get<SpendReply>('spend'), [], 5000);
  return (
    <Page title="Spend" about="What requests through the model proxy have cost this month. Days and months are UTC.">
      <Loaded of={spend}>{(value) => <Sections spend={value} />}</Loaded>
    </Page>
  );
}
