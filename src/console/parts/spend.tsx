// Spend, Traces and Report all show a period's cost through these parts, from the same sums.
import type { VNode } from 'preact';
import type { OfPeriod, Spend, SpendReport } from '../../insights/report/report.js';
import { costMark, periodNotes, spendNotes } from '../../insights/report/wording.js';
import { get } from '../data/api.js';
import { type Resource, useResource } from '../data/hooks.js';
import type { Period } from '../data/period.js';
import { compact, count, usd } from '../format.js';
import { Chart, type Series } from './chart.js';
import { Bar } from './labels.js';
import { Card, Figures } from './layout.js';
import { type Column, TableCard } from './table.js';
import { Text } from './text.js';

export const useSpend = (period: Period): Resource<SpendReport> =>
  useResource(() => get<SpendReport>('report/spend', period.span()), [period.key], 5000);

const costOf = (spend: Spend): string => (spend.cost_usd === null ? '' : costMark(spend)) + usd(spend.cost_usd);

const tokensOf = ({ input_tokens, output_tokens }: Spend): number => input_tokens + output_tokens;

export const PeriodNotes = ({ of }: { of: OfPeriod }): VNode => (
  <>
    {periodNotes(of).map((note) => (
      <p class="notice wait">{note}</p>
    ))}
  </>
);

export function SpendFigures({ of: { total } }: { of: SpendReport['spend'] }): VNode {
  const notes = spendNotes(total, usd);
  return (
    <section class="totals" aria-label="Totals of the model proxy">
      <Figures
        of={[
          { label: 'Cost', value: total.requests > 0 ? costOf(total) : '–' },
          { label: 'Wasted', value: total.requests > 0 ? usd(total.wasted_usd) : '–' },
          { label: 'Requests', value: count(total.requests) },
          { label: 'Tokens', value: compact(tokensOf(total)) },
        ]}
      />
      {notes.length > 0 && <p class="muted small">{notes.join(' ')}</p>}
    </section>
  );
}

const SERIES: Series<SpendReport['timeline'][number]>[] = [
  { label: 'Useful', tone: 'info', value: ({ cost_usd, wasted_usd }) => cost_usd - wasted_usd },
  { label: 'Wasted', tone: 'wait', value: ({ wasted_usd }) => wasted_usd },
];

/** The rows come dearest first. */
function SpendTable({ by, rows }: { by: 'Member' | 'Model'; rows: readonly Spend[] }): VNode {
  const most = rows[0]?.cost_usd ?? 0;
  const cost = (row: Spend): VNode => <Bar value={costOf(row)} share={(row.cost_usd ?? 0) / most} />;
  const unnamed = <span class="muted">{by === 'Member' ? 'No member' : 'No model named'}</span>;
  const columns: Column<Spend>[] = [
    { head: by, kind: 'wrap', cell: ({ name }) => (name ? <Text of={name} /> : unnamed) },
    { head: 'Requests', width: 5.25, kind: 'number', cell: ({ requests }) => count(requests) },
    { head: 'Tokens', width: 4.5, kind: 'number', cell: (row) => compact(tokensOf(row)) },
    { head: 'Wasted', width: 5, kind: 'number', cell: ({ wasted_usd }) => usd(wasted_usd) },
    { head: 'Cost', width: 9, kind: 'number', cell: cost },
  ];
  const empty = by === 'Member' ? 'No request went through the proxy' : 'No request reached a model';
  return <TableCard label={`Spend by ${by.toLowerCase()}`} columns={columns} rows={rows} empty={empty} />;
}

export const SpendBreakdown = ({ of: { spend, timeline, step_ms } }: { of: SpendReport }): VNode => (
  <>
    <Card title="Spend over time">
      <Chart label="Spend over time" points={timeline} stepMs={step_ms} series={SERIES} format={usd} />
    </Card>
    <div class="pairs">
      <SpendTable by="Member" rows={spend.by_member} />
      <SpendTable by="Model" rows={spend.by_model} />
    </div>
  </>
);
