import type { VNode } from 'preact';
import type { SessionItem } from '../../service/api/replies.js';
import type { Hold } from '../data/inbox.js';
import { linkTo, type Route, setParams } from '../data/route.js';
import { useShared } from '../data/shared.js';
import { count } from '../format.js';
import { CALLER_COLUMNS, CallLine } from '../parts/call.js';
import { Search } from '../parts/fields.js';
import { Badge, None, SessionLink, Time } from '../parts/labels.js';
import { Card, Page } from '../parts/layout.js';
import { PagedTable } from '../parts/paged-table.js';
import { type Column, TableCard } from '../parts/table.js';
import { Timeline } from './timeline.js';

const COLUMNS: Column<SessionItem>[] = [
  {
    head: 'Session',
    kind: 'wrap',
    cell: ({ session_id, halt, waiting }) => (
      <>
        <SessionLink id={session_id} /> {halt && <Badge tone="bad">halted</Badge>}{' '}
        {waiting > 0 && <Badge tone="wait">{count(waiting)} waiting</Badge>}
      </>
    ),
  },
  { head: 'Last call', cell: ({ last_call }) => (last_call ? <CallLine of={last_call} /> : <None />) },
  ...CALLER_COLUMNS,
  { head: 'Active', width: 7.5, cell: ({ at }) => <Time at={at} /> },
];

const WAITING_COLUMNS: Column<Hold>[] = [
  { head: 'Session', kind: 'wrap', cell: ({ session_id }) => <SessionLink id={session_id} /> },
  {
    head: 'Held call',
    cell: (hold) => (
      <a href={linkTo('holds', hold.hold_id)}>
        <CallLine of={hold} />
      </a>
    ),
  },
  ...CALLER_COLUMNS,
  { head: 'Since', width: 7.5, cell: ({ at }) => <Time at={at} /> },
];

const LONGEST_WAITING = 10;

/** A session that waits makes no calls, so it would sink in the list below. */
function Waiting(): VNode | null {
  const holds = useShared().waiting.value?.holds ?? [];
  const firsts = holds.filter((hold) => hold === holds.find(({ session_id }) => session_id === hold.session_id));
  if (firsts.length === 0) return null;
  return (
    <TableCard
      label="Waiting for a person"
      note={firsts.length > LONGEST_WAITING ? `The ${LONGEST_WAITING} that have waited longest` : undefined}
      columns={WAITING_COLUMNS}
      rows={firsts.slice(0, LONGEST_WAITING)}
      empty=""
    />
  );
}

const SessionList = ({ q }: { q: string }): VNode => (
  <Page
    title="Sessions"
    about="Choose one to see what it did, step by step."
    tools={<Search label="Search ids, agents, users" value={q} onChange={(q) => setParams({ q })} />}
  >
    {!q && <Waiting />}
    <Card title={q ? 'Matching sessions' : 'All sessions'}>
      <PagedTable
        label="Sessions"
        path="sessions"
        query={{ search: q.trim(), limit: 25 }}
        // A search may read the whole journal, so it is repeated less often.
        everyMs={q ? 30_000 : 5000}
        columns={COLUMNS}
        keyOf={({ session_id }) => session_id}
        empty={q ? 'No session matches' : 'No session has been seen yet'}
      />
    </Card>
  </Page>
);

export const Sessions = ({ id, params }: Route): VNode =>
  id === undefined ? (
    <SessionList q={params.q ?? ''} />
  ) : (
    <Timeline key={id} id={id} seq={Number(params.seq) || undefined} />
  );
