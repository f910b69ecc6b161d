import type { VNode } from 'preact';
import type { BudgetStatus } from '../../insights/spend/ledger.js';
import type { SpendReply } from '../../insights/spend/replies.js';
import { get } from '../data/api.js';
import { useResource } from '../data/hooks.js';
import { periodIn } from '../data/period.js';
import type { Route } from '../data/route.js';
import { sentenceCase, usd } from '../format.js';
import { Bar, Time } from '../parts/labels.js';
import { Page } from '../parts/layout.js';
import { PeriodPicker } from '../parts/period.js';
import { PeriodNotes, SpendBreakdown, SpendFigures, useSpend } from '../parts/spend.js';
import { Empty, Loaded } from '../parts/states.js';
import { type Column, TableCard } from '../parts/table.js';
import { Text } from '../parts/text.js';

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

function Budgets(): VNode {
  const spend = useResource(() => get<SpendReply>('spend'), [], 5000);
  const empty = (
    <Empty title="No budget is set">
      Set one with <code>trueforge-bridge budgets set</code>.
    </Empty>
  );
  return (
    <Loaded of={spend}>
      {({ budgets }) => (
        <TableCard label="Budgets" note="As they stand now" columns={BUDGETS} rows={budgets} empty={empty} />
      )}
    </Loaded>
  );
}

export function Spend({ params }: Route): VNode {
  const period = periodIn(params, '7d');
  return (
    <Page title="Spend" about="What requests through the model proxy have cost." tools={<PeriodPicker of={period} />}>
      <Loaded of={useSpend(period)}>
        {(report) => (
          <>
            <PeriodNotes of={report} />
            <SpendFigures of={report.spend} />
            <SpendBreakdown of={report} />
          </>
        )}
      </Loaded>
      <Budgets />
    </Page>
  );
}
