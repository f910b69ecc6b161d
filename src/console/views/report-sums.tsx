import type { VNode } from 'preact';
import type { Report as Reply } from '../../insights/report/report.js';
import type { Period } from '../data/period.js';
import { linkTo } from '../data/route.js';
import { compact, count } from '../format.js';
import { DecisionsChart } from '../parts/decisions-chart.js';
import { Bar, Name, SeverityBadge } from '../parts/labels.js';
import { Card, Figures } from '../parts/layout.js';
import { SpendBreakdown, SpendFigures } from '../parts/spend.js';
import { type Column, TableCard } from '../parts/table.js';
import { Text } from '../parts/text.js';
import { INCIDENT_WORDS } from '../words.js';

const counts = <Key extends string>(heads: Record<Key, string>): Column<Record<Key, number>>[] =>
  (Object.keys(heads) as Key[]).map((key, index, all) => ({
    head: heads[key],
    width: index === all.length - 1 ? 5.25 : 4.6,
    kind: 'number',
    cell: (row) => count(row[key]),
  }));

const RULES: Column<Reply['rules'][number]>[] = [
  {
    head: 'Rule',
    kind: 'wrap',
    cell: ({ rule_id }) => (
      <a href={linkTo('verdicts', undefined, { rule: rule_id })}>
        <Text of={rule_id} />
      </a>
    ),
  },
  ...counts({ deny: 'Denied', hold: 'Held', warn: 'Warned', shadow: 'Shadow' }),
];

const incidentColumns = ({ params }: Period): Column<Reply['incidents'][number]>[] => [
  {
    head: 'Type',
    kind: 'wrap',
    cell: ({ type }) => (
      <a href={linkTo('incidents', undefined, { type, status: 'all', ...params })}>{INCIDENT_WORDS[type]}</a>
    ),
  },
  { head: 'Severity', width: 6, cell: ({ severity }) => <SeverityBadge of={severity} /> },
  { head: 'Agent', width: 7, kind: 'wrap', cell: ({ agent }) => <Name of={agent} /> },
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

export function CallSums({ of: report, period }: { of: Reply; period: Period }): VNode {
  const { decisions, observed, timeline, step_ms, incidents } = report;
  return (
    <>
      <h2 class="section-head">Tool calls</h2>
      <Figures
        of={[
          { label: 'Allowed', value: count(decisions.allow) },
          { label: 'Denied', value: count(decisions.deny) },
          { label: 'Held for a person', value: count(decisions.hold) },
          { label: 'Ran with no verdict', value: count(observed) },
        ]}
      />
      <Card title="Decisions over time">
        <DecisionsChart points={timeline} stepMs={step_ms} />
      </Card>
      <div class="pairs">
        <TableCard label="Rules" columns={RULES} rows={report.rules} empty="No rule matched" />
        <TableCard label="Incidents" columns={incidentColumns(period)} rows={incidents} empty="No incidents" />
      </div>
    </>
  );
}

export const SpendSums = ({ of: report }: { of: Reply }): VNode => (
  <>
    <h2 class="section-head">Spend</h2>
    <SpendFigures of={report.spend} />
    {report.spend.total.requests > 0 && <SpendBreakdown of={report} />}
    <div class="pairs">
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
