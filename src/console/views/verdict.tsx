import type { VNode } from 'preact';
import type { List } from '../../service/api/input.js';
import type { LogItem } from '../../service/api/replies.js';
import { toolLabel } from '../../util/printable.js';
import { get } from '../data/api.js';
import type { VerdictRow } from '../data/feed.js';
import { useResource } from '../data/hooks.js';
import { closePanel, linkTo } from '../data/route.js';
import { Arguments, CallFacts, Reasons } from '../parts/call.js';
import { Dialog } from '../parts/dialog.js';
import { DecisionBadge } from '../parts/labels.js';
import { Empty, Loaded } from '../parts/states.js';
import { Text } from '../parts/text.js';
import { Ending } from './hold.js';

async function verdictAt(id: string): Promise<VerdictRow | null> {
  if (!/^\d{1,9}$/.test(id)) return null;
  const [entry] = (await get<List<LogItem>>('log', { events: 'all', before: Number(id) + 1, limit: 1 })).data;
  return entry?.event === 'verdict' && entry.seq === Number(id) ? entry : null;
}

const Details = ({ of }: { of: VerdictRow }): VNode => (
  <>
    <Reasons of={of} />
    <Arguments of={of} />
    <CallFacts of={of} seq={of.seq} />
    {of.hold_id && of.decision === 'hold' && <Ending id={of.hold_id} />}
    {of.hold_id && <a href={linkTo('holds', of.hold_id)}>Go to this hold</a>}
  </>
);

/** `id` is the verdict's number in the journal. */
export function VerdictPanel({ id }: { id: string }): VNode {
  const found = useResource(() => verdictAt(id), []);
  const title = found.value && (
    <>
      <DecisionBadge of={found.value} /> <Text of={toolLabel(found.value)} />
    </>
  );
  const missing = <Empty title="There is no such verdict">Check the link. An old one may have been archived.</Empty>;
  return (
    <Dialog title={title ?? 'Verdict'} onClose={closePanel}>
      <Loaded of={found}>{(verdict) => (verdict ? <Details of={verdict} /> : missing)}</Loaded>
    </Dialog>
  );
}
