import type { VNode } from 'preact';
import type { HoldRecord } from '../../core/holds/hold-record.js';
import { linkTo } from '../data/route.js';
import { Caller, CallLine } from '../parts/call.js';
import { whoSaid } from '../parts/hold-story.js';
import { Badge, Name, Time, type Tone } from '../parts/labels.js';
import { Card } from '../parts/layout.js';
import { PagedTable } from '../parts/paged-table.js';
import type { Column } from '../parts/table.js';

function resultOf({ decision, outcome }: HoldRecord): [Tone, string] {
  if (!outcome) return decision?.approved ? ['wait', 'approved, not run'] : ['bad', decision ? 'denied' : 'ending'];
  if (outcome.decision === 'allow') return ['good', outcome.settled_by === 'person' ? 'approved' : 'allowed'];
  if (outcome.settled_by === 'person') return ['bad', 'denied'];
  return ['bad', outcome.settled_by === 'timeout' ? 'timed out' : outcome.code === 'HALTED' ? 'halted' : 'stopped'];
}

function Result({ of }: { of: HoldRecord }): VNode {
  const [tone, text] = resultOf(of);
  return <Badge tone={tone}>{text}</Badge>;
}

function decidedBy({ approvals, decision, outcome }: HoldRecord): string | undefined {
  // A halt, a newer rule or the deadline can overtake an approval.
  if (decision?.approved && outcome?.decision === 'deny') return undefined;
  if (decision) return [...(decision.approved ? approvals : []), decision].map(whoSaid).join(', ');
  return outcome?.approver && whoSaid({ by: outcome.approver });
}

const COLUMNS: Column<HoldRecord>[] = [
  { head: 'Held', width: 7.5, obvious: true, cell: ({ verdict }) => <Time at={verdict.at} /> },
  { head: 'Result', width: 9, obvious: true, cell: (record) => <Result of={record} /> },
  {
    head: 'Call',
    cell: ({ verdict }) => (
      <a href={linkTo('holds', verdict.hold_id)} onClick={() => scrollTo(0, 0)}>
        <CallLine of={verdict} />
      </a>
    ),
  },
  { head: 'From', width: 15, obvious: true, cell: ({ verdict }) => <Caller of={verdict} /> },
  { head: 'Decided by', width: 11, kind: 'wrap', cell: (record) => <Name of={decidedBy(record)} /> },
];

export const PastHolds = (): VNode => (
  <Card title="Earlier holds">
    <PagedTable
      label="Earlier holds"
      path="holds/history"
      query={{ limit: 10 }}
      columns={COLUMNS}
      empty="No hold has been settled yet"
    />
  </Card>
);
