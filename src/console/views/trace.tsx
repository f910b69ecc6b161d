import type { VNode } from 'preact';
import type { TraceItem } from '../../insights/spend/replies.js';
import { toolLabel } from '../../util/printable.js';
import { getMatches } from '../data/api.js';
import type { VerdictRow } from '../data/feed.js';
import { type Resource, useResource } from '../data/hooks.js';
import { closePanel, linkTo } from '../data/route.js';
import { count, duration, percent } from '../format.js';
import { Dialog } from '../parts/dialog.js';
import { ACTION_TONES } from '../parts/entry.js';
import { EntryList, suspectCallOf } from '../parts/evidence.js';
import { Badge, SessionLink, Time } from '../parts/labels.js';
import { Facts } from '../parts/layout.js';
import { Empty, Loaded } from '../parts/states.js';
import { Text } from '../parts/text.js';
import { costOfTrace, traceNotes } from '../trace-words.js';
import { ACTION_WORDS, codeWords, SOURCE_WORDS } from '../words.js';

const MOST_CALLS = 50;
const CLOCK_SLACK_MS = 60_000;

const WASTE_WORDS = {
  refused: 'it was stopped',
  failed: 'it failed',
  loop: 'it was part of a loop',
  oversized: 'it was far larger than usual',
};

export const Action = ({ of }: { of: TraceItem }): VNode => (
  <Badge tone={ACTION_TONES[of.enforcementAction]}>{ACTION_WORDS[of.enforcementAction]}</Badge>
);

/** Oldest first. They were journalled while the request was under way, which bounds the search. */
async function verdictsOf({ traceId, seq, at, durationMs, calls }: TraceItem): Promise<VerdictRow[]> {
  if (calls.allowed + calls.refused === 0) return [];
  const since = new Date(Date.parse(at) - durationMs - CLOCK_SLACK_MS).toISOString();
  const { data } = await getMatches<VerdictRow>('log', { trace: traceId, before: seq, since, limit: MOST_CALLS });
  return data.toReversed();
}

const useVerdicts = (trace: TraceItem): Resource<VerdictRow[]> => useResource(() => verdictsOf(trace), [trace.seq]);

/** Each tool that was stopped and why, once. */
export function StoppedCalls({ of }: { of: TraceItem }): VNode {
  const last = new Map(useVerdicts(of).value?.map((verdict) => [verdict.hold_id ?? verdict.seq, verdict]));
  const lines = [...last.values()]
    .filter(({ decision, code }) => decision !== 'allow' && code !== 'ASK_AGAIN')
    .map((verdict) => {
      const why = verdict.decision === 'hold' ? 'Held for a person.' : (verdict.reason ?? codeWords(verdict.code));
      return `${toolLabel(verdict)}: ${why}`;
    });
  return (
    <>
      {[...new Set(lines)].map((line) => (
        <p class="small">
          <Text of={line} />
        </p>
      ))}
    </>
  );
}

const part = (tokens: number | undefined, kind: string): string =>
  tokens ? `, of which ${count(tokens)} ${kind}` : '';

function Details({ of }: { of: TraceItem }): VNode {
  const suspect = useResource(() => suspectCallOf(of), []).value;
  return (
    <>
      {traceNotes(of).map((note) => (
        <p class={`reason ${ACTION_TONES[of.enforcementAction]}`}>
          <Text of={note} />
        </p>
      ))}
      <Facts
        of={{
          Time: <Time at={of.at} />,
          Member: of.member && <Text of={of.member} />,
          Key: of.key && <Text of={of.key} />,
          Workspace: of.workspace !== 'default' && <Text of={of.workspace} />,
          Source: SOURCE_WORDS.proxy,
          API: of.api,
          'HTTP status': of.status,
          Took: duration(of.durationMs),
          Tries: count(of.attempts),
          'Tokens in': count(of.rawInputTokens) + part(of.cacheReadInputTokens, 'cached'),
          'Tokens out': count(of.outputTokens) + part(of.reasoningTokens, 'reasoning'),
          Cost: costOfTrace(of) + (of.estimatedCostUsd === undefined ? '' : ', an estimate'),
          Wasted: of.waste && `${count(of.waste.tokens)} tokens, as ${WASTE_WORDS[of.waste.reason]}`,
          'Tool calls': of.calls.allowed + of.calls.refused > 0 && (
            <a href={linkTo('verdicts', undefined, { trace: of.traceId })}>
              {of.calls.allowed} allowed, {of.calls.refused} kept back
            </a>
          ),
          'Within the rules': percent(of.complianceScore),
          Session: of.session_id && <SessionLink id={of.session_id} seq={of.seq} />,
          Trace: <Text class="mono" of={of.traceId} />,
        }}
      />
      {suspect && <EntryList title="The call whose result is suspect" entries={[suspect]} />}
      <Loaded of={useVerdicts(of)}>
        {(verdicts) => verdicts.length > 0 && <EntryList title="The model's calls" entries={verdicts} />}
      </Loaded>
    </>
  );
}

export function TracePanel({ id }: { id: string }): VNode {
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
