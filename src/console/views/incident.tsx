import type { VNode } from 'preact';
import type { Incident } from '../../insights/findings/incident.js';
import type { List } from '../../service/api/input.js';
import type { LogItem } from '../../service/api/replies.js';
import { get, post } from '../data/api.js';
import { useAction, useResource } from '../data/hooks.js';
import { useNote } from '../data/note.js';
import { linkTo } from '../data/route.js';
import { useShared } from '../data/shared.js';
import { count, percent, sentenceCase, usd } from '../format.js';
import { Dialog } from '../parts/dialog.js';
import { EntryBody, labelOf } from '../parts/entry.js';
import { Input } from '../parts/fields.js';
import { Badge, SessionLink, SeverityBadge, Time } from '../parts/labels.js';
import { Facts } from '../parts/layout.js';
import { Failure, Loaded } from '../parts/states.js';
import { Text } from '../parts/text.js';
import { ToolChange } from '../parts/tool-change.js';

async function entriesAt(seqs: number[]): Promise<LogItem[]> {
  const pages = seqs.map((seq) => get<List<LogItem>>('log', { events: 'all', before: seq + 1, limit: 1 }));
  return (await Promise.all(pages)).flatMap(({ data }) => data);
}

function Evidence({ of, onAccepted }: { of: Incident; onAccepted: () => void }): VNode {
  const entries = useResource(() => entriesAt(of.evidence.map(({ seq }) => seq)), []);
  return (
    <Loaded of={entries}>
      {(loaded) => (
        <ol class="evidence">
          {loaded.map((entry) => (
            <li>
              <span>
                <Badge tone={labelOf(entry).tone}>{labelOf(entry).text}</Badge>
              </span>
              <div class="stack">
                <EntryBody of={entry} />
                {entry.event === 'tool_changed' && (
                  <ToolChange of={entry} onAccepted={of.resolution_status === 'OPEN' ? onAccepted : undefined} />
                )}
              </div>
              {'session_id' in entry && entry.session_id ? (
                <a href={linkTo('sessions', entry.session_id, { seq: entry.seq })}>
                  <Time at={entry.at} />
                </a>
              ) : (
                <Time at={entry.at} />
              )}
            </li>
          ))}
        </ol>
      )}
    </Loaded>
  );
}

const IncidentFacts = ({ of }: { of: Incident }): VNode => (
  <Facts
    of={{
      Severity: <SeverityBadge of={of.severity} />,
      Basis: `${sentenceCase(of.basis)}, ${percent(of.confidence)} confident`,
      Raised: <Time at={of.created_at} />,
      Agent: of.agent && <Text of={of.agent} />,
      Member: of.member && <Text of={of.member} />,
      Session: of.session_id && <SessionLink id={of.session_id} seq={of.seq} />,
      Waste: of.waste && `${count(of.waste.tokens)} tokens, cost ${usd(of.waste.usd)}`,
      Id: <Text class="mono" of={of.incident_id} />,
    }}
  />
);

export function IncidentDetails({
  id,
  onResolved,
  onClose,
}: {
  id: string;
  onResolved: () => void;
  onClose: () => void;
}): VNode {
  const path = `v1/incidents/${encodeURIComponent(id)}`;
  const incident = useResource(async () => (await get<{ data: Incident }>(path)).data, []);
  const { mayApprove } = useShared().me;
  const note = useNote(`incident ${id}`, { required: true });
  const { busy, error, run } = useAction();

  function resolve(event: Event): void {
    event.preventDefault();
    run(() => note.send((text) => post(`${path}/resolve`, { note: text }).then(onResolved).finally(incident.reload)));
  }
  const resolution = ({ resolution_status, resolved_by, resolution_note }: Incident): VNode | false =>
    resolution_status === 'OPEN' ? (
      mayApprove && (
        <form class="decide" onSubmit={resolve}>
          <Input label="What was done about it" {...note} />
          <button class="primary" disabled={busy}>
            Resolve
          </button>
        </form>
      )
    ) : (
      <p class="notice good" role="status">
        <Text
          of={[`${sentenceCase(resolution_status)}${resolved_by ? ` by ${resolved_by}` : ''}`, resolution_note]
            .filter(Boolean)
            .join(': ')}
        />
      </p>
    );
  return (
    <Dialog title={sentenceCase(incident.value?.anomaly_type ?? 'Incident')} onClose={onClose}>
      <Loaded of={incident}>
        {(value) => (
          <>
            <p>
              <Text of={value.description} />
            </p>
            <IncidentFacts of={value} />
            <h3>Evidence</h3>
            <Evidence of={value} onAccepted={() => (onResolved(), onClose())} />
            {resolution(value)}
            <Failure error={error} />
          </>
        )}
      </Loaded>
    </Dialog>
  );
}
