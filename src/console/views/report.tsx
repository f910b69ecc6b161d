import type { VNode } from 'preact';
import type { Report as Reply } from '../../insights/report/report.js';
import { get } from '../data/api.js';
import { useResource } from '../data/hooks.js';
import { linkTo, type Route } from '../data/route.js';
import { compact, count, sentenceCase, usd } from '../format.js';
import { Chart, type Series } from '../parts/chart.js';
import { DecisionsChart } from '../parts/decisions-chart.js';
import { Bar, Name, SeverityBadge } from '../parts/labels.js';
import { Card, Figures, Page } from '../parts/layout.js';
import { PeriodChoice, periodIn, startOf } from '../parts/period.js';
import { costOf, SpendTable } from '../parts/spend-table.js';
import { Loaded } from '../parts/states.js';
import { type Column, TableCard } from '../parts/table.js';
import { Text } from '../parts/text.js';

const TOP = 10;

const SPEND: Series<Reply['timeline'][number]>[] = [
  { label: 'Useful', tone: 'info', value: ({ cost_usd, wasted_usd }) => cost_usd - wasted_usd },
  { label: 'Wasted', tone: 'wait', value: ({ wasted_usd }) => wasted_usd },
];

const counts = <Key extends string>(heads: Record<Key, string>): Column<Record<Key, number>>[] =>
  (Object.keys(heads) as Key[]).map((key) => ({
    head: heads[key],
    width: 4.6,
    kind: 'number',
    cell: (row) => count(row[key]),
  }));

const RULES: Column<Reply['rules'][number]>[] = [
  {
    head: 'Rule',
    cell: ({ rule_id }) => (
      <a href={linkTo('verdicts', undefined, { q: rule_id })}>
        <Text of={rule_id} />
      </a>
    ),
  },
  ...counts({ deny: 'Denied', hold: 'Held', warn: 'Warned', shadow: 'Shadow' }),
];

const INCIDENTS: Column<Reply['incidents'][number]>[] = [
  {
    head: 'Type',
    cell: ({ type }) => <a href={linkTo('incidents', undefined, { type, status: 'all' })}>{sentenceCase(type)}</a>,
  },
  { head: 'Severity', width: 6, cell: ({ severity }) => <SeverityBadge of={severity} /> },
  { head: 'Agent', width: 6, cell: ({ agent }) => <Name of={agent} /> },
  ...counts({ count: 'Raised', open: 'Open' }),
];

const TOKENS: Column<Reply['tokens'][number]>[] = [
  { head: 'Agent', cell: ({ agent }) => <Name of={agent} /> },
  { head: 'Member', cell: ({ member }) => <Name of={member} /> },
  { head: 'In', width: 5, kind: 'number', cell: ({ input_tokens }) => compact(input_tokens) },
  { head: 'Out', width: 5, kind: 'number', cell: ({ output_tokens }) => compact(output_tokens) },
];

const TRUST: Column<Reply['trust'][number]>[] = [
  { head: 'Member', cell: ({ member }) => <Text of={member} /> },
  {
    head: 'Score, of 100',
    width: 10,
    kind: 'number',
    cell: ({ score }) => (
      <Bar value={count(score)} share={score / 100} tone={score >= 80 ? 'good' : score >= 50 ? 'wait' : 'bad'} />
    ),
  },
];

function Sections({ report }: { report: Reply }): VNode {
  const { decisions, timeline, step_ms, incidents, spend } = report;
  return (
    <>
      <Figures
        of={[
          { label: 'Allowed', value: count(decisions.allow) },
          { label: 'Denied', value: count(decisions.deny) },
          { label: 'Ran with no verdict', value: count(report.observed) },
          { label: 'Incidents', value: count(incidents.reduce((sum, { count }) => sum + count, 0)) },
          { label: 'Spend', value: costOf(spend.total) },
          { label: 'Waste', value: usd(spend.total.wasted_usd) },
        ]}
      />
      <div class="pairs">
        <Card title="Decisions">
          <DecisionsChart points={timeline} stepMs={step_ms} />
        </Card>
        <Card title="Spend">
          <Chart label="Spend over time" points={timeline} stepMs={step_ms} series={SPEND} format={usd} />
        </Card>
        <TableCard label="Top rules" columns={RULES} rows={report.rules.slice(0, TOP)} empty="No rule matched" />
        <TableCard label="Incidents" columns={INCIDENTS} rows={incidents} empty="No incidents" />
        <SpendTable by="Member" rows={spend.by_member} />
        <SpendTable by="Model" rows={spend.by_model} />
        <TableCard
          label="Tokens by agent"
          note="As TrueForge counts them"
          columns={TOKENS}
          rows={report.tokens}
          empty="TrueForge reported none"
        />
        <TableCard
          label="Trust"
          note="As it stands now"
          columns={TRUST}
          rows={report.trust}
          empty="No member has a score yet"
        />
      </div>
    </>
  );
}

export function Report({ params }: Route): VNode {
  const period = periodIn(params.period, '7d');
  const report = useResource(() => get<Reply>('report', { since: startOf(period) }), [period], 30_000);
  return (
    <Page
      title="Report"
      about="What was decided, what went wrong, and what it cost."
      tools={<PeriodChoice value={period} shortest="24h" />}
    >
      <Loaded of={report}>{(value) => <Sections report={value} />}</Loaded>
    </Page>
  );
}
