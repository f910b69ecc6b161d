import type { VNode } from 'preact';
import type { TraceItem } from '../../insights/spend/replies.js';
import { getMatches } from '../data/api.js';
import { useResource } from '../data/hooks.js';
import { usePaging } from '../data/paging.js';
import { closePanel, linkTo, openPanel, type Route, setParams } from '../data/route.js';
import { count, duration, fineUsd, percent, sentenceCase } from '../format.js';
import { Dialog } from '../parts/dialog.js';
import { ACTION_TONES } from '../parts/entry.js';
import { Search } from '../parts/fields.js';
import { Badge, Name, SessionLink, Time } from '../parts/labels.js';
import { Card, Facts, Page } from '../parts/layout.js';
import { More } from '../parts/more.js';
import { Empty, Loaded } from '../parts/states.js';
import { type Column, Table } from '../parts/table.js';
import { Text } from '../parts/text.js';
import { ACTION_WORDS } from '../words.js';

const Action = ({ of }: { of: TraceItem }): VNode => (
  <Badge tone={ACTION_TONES[of.enforcementAction]}>{ACTION_WORDS[of.enforcementAction]}</Badge>
);

const COLUMNS: Column<TraceItem>[] = [
  { head: 'Time', width: 7.5, obvious: true, cell: ({ at }) => <Time at={at} /> },
  { head: 'Action', width: 7, obvious: true, cell: (trace) => <Action of={trace} /> },
  { head: 'Model', cell: ({ requestedModel }) => <Text of={requestedModel} /> },
  { head: 'Member', width: 8, cell: ({ member }) => <Name of={member} /> },
  { head: 'Tokens in', width: 5.5, kind: 'number', cell: ({ rawInputTokens }) => count(rawInputTokens) },
  { head: 'Out', width: 4.5, kind: 'number', cell: ({ outputTokens }) => count(outputTokens) },
  { head: 'Cost', width: 6, kind: 'number', cell: ({ actualCostUsd }) => fineUsd(actualCostUsd) },
  {
    head: 'Utility',
    width: 5.5,
    cell: ({ tokenUtility }) => (tokenUtility === 'WASTED' ? <Badge tone="wait">wasted</Badge> : 'Useful'),
  },
  { head: 'Session', width: 7, cell: ({ session_id, seq }) => <SessionLink short id={session_id} seq={seq} /> },
];

const part = (tokens: number | undefined, kind: string): string =>
  tokens ? `, of which ${count(tokens)} ${kind}` : '';

const Details = ({ of }: { of: TraceItem }): VNode => (
  <>
    {of.findings?.map(({ kind, name, where }) => (
      <p class="reason wait">
        <Text of={`${sentenceCase(kind)}: ${name}${where ? `, in a ${where.replace('_', ' ')}` : ''}`} />
      </p>
    ))}
    <Facts
      of={{
        Time: <Time at={of.at} />,
        Status: <Text of={[of.status, of.code].filter(Boolean).join(' ')} />,
        Took: duration(of.durationMs),
        Attempts: count(of.attempts),
        'Tokens in': count(of.rawInputTokens) + part(of.cacheReadInputTokens, 'cached'),
        'Tokens out': count(of.outputTokens) + part(of.reasoningTokens, 'reasoning'),
        Cost: fineUsd(of.actualCostUsd),
        'Charged to budgets': of.estimatedCostUsd !== undefined && fineUsd(of.estimatedCostUsd),
        'Tool calls': (
          <a href={linkTo('verdicts', undefined, { trace: of.traceId })}>
            {of.calls.allowed} allowed, {of.calls.refused} refused
          </a>
        ),
        Compliance: percent(of.complianceScore),
        API: of.api,
        Payer: <Text of={[of.workspace, of.member, of.key].filter(Boolean).join(' / ')} />,
        Session: of.session_id && <SessionLink id={of.session_id} seq={of.seq} />,
        Trace: <Text class="mono" of={of.traceId} />,
      }}
    />
  </>
);

function Panel({ id }: { id: string }): VNode {
  const found = useResource((wanted) => getMatches<TraceItem>('traces', { q: id, limit: 1 }, wanted), []);
  const trace = found.value?.data.find(({ traceId }) => traceId === id);
  const title = trace && (
    <>
      <Action of={trace} /> <Text of={trace.requestedModel} />
    </>
  );
  const missing = <Empty title="The journal has no such request">A request is recorded once it has ended.</Empty>;
  return (
    <Dialog title={title ?? 'Request'} onClose={closePanel}>
      <Loaded of={found}>{() => (trace ? <Details of={trace} /> : missing)}</Loaded>
    </Dialog>
  );
}

export function Traces({ id, params: { q = '' } }: Route): VNode {
  const query = { q, limit: 50 };
  // A search may read the whole journal, so it is repeated less often.
  const traces = useResource((wanted) => getMatches<TraceItem>('traces', query, wanted), [q], q ? 30_000 : 3000);
  const paging = usePaging('traces', query, traces.value ?? { data: [] });
  const empty = q ? (
    <Empty title="No request matches" />
  ) : (
    <Empty title="No request has gone through the proxy">
      Start <code>trueforge-bridge proxy</code>, and point a provider's base URL at it.
    </Empty>
  );
  return (
    <Page title="Traces" about="Each request to the model proxy. Prompts are not kept.">
      <Card
        title="Requests"
        tools={<Search label="Search models, members, actions" value={q} onChange={(q) => setParams({ q })} />}
      >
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
        <More of={paging} />
      </Card>
      {id !== undefined && <Panel key={id} id={id} />}
    </Page>
  );
}
