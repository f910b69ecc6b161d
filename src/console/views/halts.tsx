import type { VNode } from 'preact';
import { scopeName } from '../../core/holds/halts.js';
import type { Halt } from '../../journal/control-events.js';
import { useMatchesNothing } from '../data/halts.js';
import { linkTo } from '../data/route.js';
import { whoSaid } from '../parts/hold-story.js';
import { Badge, Name, Time } from '../parts/labels.js';
import { Card } from '../parts/layout.js';
import { PagedTable } from '../parts/paged-table.js';
import type { Column } from '../parts/table.js';
import { Text } from '../parts/text.js';
import { HaltButton } from './halt-form.js';

const Scope = ({ of }: { of: Halt }): VNode =>
  of.session_id === undefined ? (
    <Text of={scopeName(of)} />
  ) : (
    <a href={linkTo('sessions', of.session_id)}>
      <Text of={scopeName(of)} />
    </a>
  );

function InForce({ halt }: { halt: Halt }): VNode {
  const matchesNothing = useMatchesNothing(halt);
  return (
    <li class="halt">
      <div>
        <Badge tone="bad">halted</Badge>{' '}
        <b>
          <Scope of={halt} />
        </b>{' '}
        {matchesNothing && <Badge tone="wait">matches nothing yet</Badge>}
        <p class="muted">
          By <Text of={whoSaid(halt)} />, <Time at={halt.at} />
          {halt.reason && <Text of={`: ${halt.reason}`} />}
        </p>
      </div>
      <HaltButton lifts={halt} />
    </li>
  );
}

export const Halts = ({ halts }: { halts: readonly Halt[] }): VNode | null =>
  halts.length === 0 ? null : (
    <Card title="Halts in force">
      <ul class="rows" aria-label="Halts in force">
        {halts.map((halt) => (
          <InForce key={scopeName(halt)} halt={halt} />
        ))}
      </ul>
    </Card>
  );

const COLUMNS: Column<Halt>[] = [
  { head: 'Time', width: 7.5, obvious: true, cell: ({ at }) => <Time at={at} /> },
  {
    head: 'Change',
    width: 9,
    obvious: true,
    cell: ({ event }) => (event === 'halt' ? <Badge tone="bad">halted</Badge> : <Badge tone="good">lifted</Badge>),
  },
  { head: 'What', kind: 'wrap', cell: (halt) => <Scope of={halt} /> },
  { head: 'Reason', kind: 'wrap', cell: ({ reason }) => <Name of={reason} /> },
  { head: 'By', width: 11, kind: 'wrap', cell: (halt) => <Text of={whoSaid(halt)} /> },
];

export const HaltHistory = (): VNode => (
  <Card title="History of halts">
    <PagedTable
      label="History of halts"
      path="log"
      query={{ events: 'halt,unhalt', limit: 10 }}
      columns={COLUMNS}
      empty="Nothing has been halted"
    />
  </Card>
);
