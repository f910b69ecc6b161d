import type { VNode } from 'preact';
import { useMemo } from 'preact/hooks';
import { isCounted } from '../../journal/events.js';
import type { Stats } from '../../service/api/replies.js';
import { get } from '../data/api.js';
import type { VerdictRow } from '../data/feed.js';
import { useResource, useValue } from '../data/hooks.js';
import { isSilent } from '../data/inbox.js';
import { usePaging } from '../data/paging.js';
import { type Period, periodIn } from '../data/period.js';
import { openPanel, type Route, setParams } from '../data/route.js';
import { useFeed } from '../data/use-feed.js';
import type { VerdictFilter } from '../data/verdict-feed.js';
import { count } from '../format.js';
import { CALLER_COLUMNS, CallLine } from '../parts/call.js';
import { DecisionsChart } from '../parts/decisions-chart.js';
import { Choice, Search } from '../parts/fields.js';
import { Badge, DecisionBadge, Name, SessionLink, Time } from '../parts/labels.js';
import { Card, Page } from '../parts/layout.js';
import { More } from '../parts/more.js';
import { PeriodPicker } from '../parts/period.js';
import { Empty, Failure, Loaded, Loading } from '../parts/states.js';
import { type Column, Table } from '../parts/table.js';
import { filterIn, Filters } from './verdict-filters.js';
import { VerdictPanel } from './verdict.js';

const DECISIONS = [
  ['', 'All'],
  ['allow', 'Allowed'],
  ['hold', 'Held'],
  ['deny', 'Denied'],
] as const;

/** The rule that had a say, or else the reason. Intutic's prefix would leave no room for the rest of an id. */
function whyOf({ rule_id, reason, settled_by, warnings, shadow }: VerdictRow): string | undefined {
  const why = settled_by ? reason : (rule_id ?? reason ?? (warnings ?? shadow)?.[0]?.rule_id);
  return why?.replace(/^sop\.local\./, '').slice(0, 160);
}

const COLUMNS: Column<VerdictRow>[] = [
  { head: 'Time', width: 7.5, obvious: true, cell: ({ at }) => <Time at={at} /> },
  { head: 'Decision', width: 5.5, obvious: true, cell: (row) => <DecisionBadge of={row} /> },
  { head: 'Call', cell: (row) => <CallLine of={row} /> },
  { head: 'Why', width: 10, cell: (row) => <Name of={whyOf(row)} /> },
  ...CALLER_COLUMNS,
  {
    head: 'Session',
    width: 12,
    optional: true,
    cell: ({ session_id, seq }) => <SessionLink short id={session_id} seq={seq} />,
  },
];

/** A call that crossed several adapters is listed once, unless a later one had something to add. */
const isNews = (row: VerdictRow): boolean => isCounted(row) || row.settled_by !== undefined;

const open = ({ seq }: VerdictRow): void => openPanel(String(seq));

function LiveList({ filter, q }: { filter: VerdictFilter; q: string }): VNode {
  const { feed, aim } = useFeed(filter);
  const paging = usePaging('log', filter, feed);
  const { list, paused } = paging;
  const arrivedAtPause = useMemo(() => feed.arrived, [paused]);
  const filtered = Object.keys(filter).length > 0;
  const state = useValue(isSilent) && feed.status === 'live' ? 'not answering' : feed.status;

  const empty =
    feed.status === 'loading' ? (
      <Loading />
    ) : feed.error ? (
      <Failure error={feed.error} />
    ) : filtered ? (
      <Empty title="No verdict matches">The whole journal was searched. A new match will appear here.</Empty>
    ) : (
      <Empty title="No verdicts yet">Each tool call appears here as soon as it is judged.</Empty>
    );
  // With no keys the rows' elements are reused, which in a flood takes little over half the time of making new ones.
  const table = useMemo(
    () => (
      <Table
        label="Verdicts"
        columns={COLUMNS}
        rows={filtered ? list.data : list.data.filter(isNews)}
        empty={empty}
        onOpen={open}
      />
    ),
    [list.data, feed.status],
  );
  const status = paused ? (
    <Badge>Paused, {count(feed.arrived - arrivedAtPause)} new</Badge>
  ) : (
    <Badge tone={state === 'live' ? 'good' : 'wait'}>{state}</Badge>
  );
  const tools = (
    <>
      <Search label="Search calls, rules, people" value={q} onChange={(q) => setParams({ q })} />
      <Choice
        label="Decision"
        value={filter.decision ?? ''}
        options={DECISIONS}
        onChange={(decision) => setParams({ decision })}
      />
      <button type="button" class="toggle" onClick={paused ? paging.resume : paging.pause}>
        {paused ? 'Resume' : 'Pause'}
      </button>
    </>
  );
  return (
    <Card title={<>Calls {status}</>} tools={tools}>
      <Filters filter={filter} />
      <div
        onPointerMove={({ movementX, movementY }) => (movementX || movementY) && aim()}
        onFocusIn={({ target }) => (target as Element).matches(':focus-visible') && paging.pause()}
      >
        {table}
      </div>
      <More of={paging} />
    </Card>
  );
}

function OverTime({ period }: { period: Period }): VNode {
  const stats = useResource(() => get<Stats>('stats', period.span()), [period.key], 2000);
  return (
    <section class="card chart-card">
      <Loaded of={stats}>{({ data, step_ms }) => <DecisionsChart points={data} stepMs={step_ms} />}</Loaded>
    </section>
  );
}

export function Verdicts({ id, params }: Route): VNode {
  const period = periodIn(params, '1h');
  return (
    <Page title="Verdicts" about="Every tool call, as it is judged." tools={<PeriodPicker of={period} />}>
      <OverTime period={period} />
      <LiveList filter={filterIn(params)} q={params.q ?? ''} />
      {id !== undefined && <VerdictPanel key={id} id={id} />}
    </Page>
  );
}
