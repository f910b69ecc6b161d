import type { VNode } from 'preact';
import type { Incident, Status } from '../../insights/findings/incident.js';
import type { List } from '../../service/api/input.js';
import type { LogItem } from '../../service/api/replies.js';
import { get, post } from '../data/api.js';
import { useAction, useResource } from '../data/hooks.js';
import { useNote } from '../data/note.js';
import { useShared } from '../data/shared.js';
import { count, percent, usd } from '../format.js';
import { Dialog } from '../parts/dialog.js';
import { EntryList, suspectCallOf } from '../parts/evidence.js';
import { Input } from '../parts/fields.js';
import { SessionLink, SeverityBadge, Time } from '../parts/labels.js';
import { Facts } from '../parts/layout.js';
import { Failure, Loaded } from '../parts/states.js';
import { Text } from '../parts/text.js';
import { ToolChange } from '../parts/tool-change.js';
import { INCIDENT_WORDS } from '../words.js';

export const RESOLUTION_WORDS: Record<Status, string> = {
  OPEN: 'Open',
  INVESTIGATING: 'Being looked into',
  RESOLVED: 'Resolved',
  AUTO_RESOLVED: 'Resolved itself',
};

/** An entry that reports a suspect result comes after the call that gave it. An archived one gives nothing. */
async function entriesFor(seq: number): Promise<LogItem[]> {
  const [entry] = (await get<List<LogItem>>('log', { events: 'all', before: seq + 1, limit: 1 })).data;
  if (entry?.seq !== seq) return [];
  const call = await suspectCallOf(entry);
  return call ? [call, entry] : [entry];
}

function Evidence({ of, onAccepted }: { of: Incident; onAccepted: () => void }): VNode {
  const entries = useResource(
    async () => (await Promise.all(of.evidence.map(({ seq }) => entriesFor(seq)))).flat(),
    [],
  );
  const change = (entry: LogItem): VNode | false =>
    entry.event === 'tool_changed' && (
      <ToolChange of={entry} onAccepted={of.resolution_status === 'OPEN' ? onAccepted : undefined} />
    );
  return <Loaded of={entries}>{(loaded) => <EntryList title="Evidence" entries={loaded} extra={change} />}</Loaded>;
}

const IncidentFacts = ({ of }: { of: Incident }): VNode => (
  <Facts
    of={{
      Severity: <SeverityBadge of={of.severity} />,
      Basis: of.basis === 'measurement' ? 'Measured' : `A guess, ranked at ${percent(of.confidence)}`,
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
          of={[`${RESOLUTION_WORDS[resolution_status]}${resolved_by ? ` by ${resolved_by}` : ''}`, resolution_note]
            .filter(Boolean)
            .join(': ')}
        />
      </p>
    );
  return (
    <Dialog title={incident.value ? INCIDENT_WORDS[incident.value.anomaly_type] : 'Incident'} onClose={onClose}>
      <Loaded of={incident}>
        {(value) => (
          <>
            <p>
              <Text of={value.description} />
            </p>
            <IncidentFacts of={value} />
            <Evidence of={value} onAccepted={() => (onResolved(), onClose())} />
            {resolution(value)}
            <Failure error={error} />
          </>
        )}
      </Loaded>
    </Dialog>
  );
}
