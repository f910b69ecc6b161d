import type { VNode } from 'preact';
import { useMemo } from 'preact/hooks';
import type { TraceItem } from '../../insights/spend/replies.js';
import { getMatches, type Query } from '../data/api.js';
import { useResource } from '../data/hooks.js';
import { usePaging } from '../data/paging.js';
import { type Period, periodIn } from '../data/period.js';
import { openPanel, type Route, setParams } from '../data/route.js';
import { count } from '../format.js';
import { Search } from '../parts/fields.js';
import { Name, Time } from '../parts/labels.js';
import { Card, Page } from '../parts/layout.js';
import { More } from '../parts/more.js';
import { PeriodPicker } from '../parts/period.js';
import { PeriodNotes, SpendFigures, useSpend } from '../parts/spend.js';
import { Empty, Loaded } from '../parts/states.js';
import { type Column, Table } from '../parts/table.js';
import { Text } from '../parts/text.js';
import { costOfTrace, traceNotes } from '../trace-words.js';
import { Action, StoppedCalls, TracePanel } from './trace.js';

const PAGE_SIZE = 50;

function Story({ of }: { of: TraceItem }): VNode {
  const notes = traceNotes(of);
  return (
    <>
      <Name of={of.requestedModel} />
      {notes.length > 0 && (
        <p class="muted small">
          <Text of={notes.join(' ')} />
        </p>
      )}
      {of.calls.refused > 0 && <StoppedCalls of={of} />}
    </>
  );
}

const COLUMNS: Column<TraceItem>[] = [
  { head: 'Time', width: 7.5, obvious: true, cell: ({ at }) => <Time at={at} /> },
  { head: 'Outcome', width: 7.75, obvious: true, cell: (trace) => <Action of={trace} /> },
  { head: 'Model, and what happened', kind: 'wrap', cell: (trace) => <Story of={trace} /> },
  { head: 'Member', width: 8, cell: ({ member }) => <Name of={member} /> },
  { head: 'Tokens in', width: 5.5, kind: 'number', cell: ({ rawInputTokens }) => count(rawInputTokens) },
  { head: 'Out', width: 5.5, kind: 'number', cell: ({ outputTokens }) => count(outputTokens) },
  { head: 'Cost', width: 7, kind: 'number', cell: costOfTrace },
];

function Requests({ period, q }: { period: Period; q: string }): VNode {
  const query = (): Query => ({ q, ...period.span(), limit: PAGE_SIZE });
  // A search may read the whole period, so it is repeated less often.
  const traces = useResource(
    (wanted) => getMatches<TraceItem>('traces', query(), wanted),
    [q, period.key],
    q ? 30_000 : 3000,
  );
  const paging = usePaging('traces', useMemo(query, [q, period.key]), traces.value ?? { data: [] });
  const empty = q ? (
    <Empty title="No request matches" />
  ) : (
    <Empty title="No request has gone through the proxy in this period">
      To use it, point a provider's base URL at the bridge's model proxy.
    </Empty>
  );
  return (
    <Card title="Requests" tools={<Search label="Search requests" value={q} onChange={(q) => setParams({ q })} />}>
      <div class="top-aligned">
        <Loaded of={traces}>
          {() => (
            <Table
              label="Traces"
              columns={COLUMNS}
              rows={paging.list.data}
              keyOf={({ seq }) => seq}
              onOpen={({ traceId }) => openPanel(traceId)}
              empty={empty}
            />
          )}
        </Loaded>
      </div>
      <More of={paging} />
    </Card>
  );
}

export function Traces({ id, params }: Route): VNode {
  const period = periodIn(params, '7d');
  return (
    <Page
      title="Traces"
      about="Each request to the model proxy. Prompts are not kept."
      tools={<PeriodPicker of={period} />}
    >
      <Loaded of={useSpend(period)}>
        {(report) => (
          <>
            <PeriodNotes of={report} />
            <SpendFigures of={report.spend} />
          </>
        )}
      </Loaded>
      <Requests period={period} q={params.q ?? ''} />
      {id !== undefined && <TracePanel key={id} id={id} />}
    </Page>
  );
}
