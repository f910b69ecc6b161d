import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import type { RecordedCall } from '../../journal/events.js';
import type { List } from '../../service/api/input.js';
import { get } from '../data/api.js';
import { useResource } from '../data/hooks.js';
import { linkTo, type Route } from '../data/route.js';
import { CallLine } from '../parts/call.js';
import { Name, SessionLink, Time } from '../parts/labels.js';
import { Card, Page } from '../parts/layout.js';
import { Loaded } from '../parts/states.js';
import { type Column, Table } from '../parts/table.js';
import { Timeline } from './timeline.js';

const RECENT_CALLS = 300;

const COLUMNS: Column<RecordedCall>[] = [
  { head: 'Session', width: 17, cell: ({ session_id }) => <SessionLink id={session_id} /> },
  { head: 'Agent', width: 9, cell: ({ agent }) => <Name of={agent} /> },
  { head: 'Last call', cell: (call) => <CallLine of={call} /> },
  { head: 'At', width: 8, cell: ({ at }) => <Time at={at} /> },
];

async function lastCalls(): Promise<RecordedCall[]> {
  const { data } = await get<List<RecordedCall>>('log', { events: 'verdict,observed', limit: RECENT_CALLS });
  return data.filter((call) => call === data.find(({ session_id }) => session_id === call.session_id));
}

function Recent(): VNode {
  const calls = useResource(lastCalls, []);
  const [id, setId] = useState('');
  const open = (event: Event): void => {
    event.preventDefault();
    location.hash = linkTo('sessions', id.trim());
  };
  const tools = (
    <form class="tools" onSubmit={open}>
      <input
        type="search"
        required
        aria-label="Session id"
        placeholder="Session id"
        value={id}
        onInput={(event) => setId(event.currentTarget.value)}
      />
      <button>Open</button>
    </form>
  );
  return (
    <Page title="Sessions" about="Choose one to see what it did, step by step." tools={tools}>
      <Card
        title="Recently active"
        tools={
          <button type="button" onClick={calls.reload}>
            Refresh
          </button>
        }
      >
        <Loaded of={calls}>
          {(rows) => <Table label="Sessions" columns={COLUMNS} rows={rows} empty="No session has made a call yet" />}
        </Loaded>
      </Card>
    </Page>
  );
}

export const Sessions = ({ id, params }: Route): VNode =>
  id === undefined ? <Recent /> : <Timeline key={id} id={id} seq={Number(params.seq) || undefined} />;
