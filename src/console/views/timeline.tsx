import type { VNode } from 'preact';
import { useEffect, useState } from 'preact/hooks';
import { scopeName } from '../../core/holds/halts.js';
import type { Incident, IncidentList } from '../../insights/findings/incident.js';
import type { Tier } from '../../journal/activity-events.js';
import type { List } from '../../service/api/input.js';
import type { LogItem } from '../../service/api/replies.js';
import { get, getMatches, type Query } from '../data/api.js';
import { findSession } from '../data/halts.js';
import { useResource } from '../data/hooks.js';
import { usePaging } from '../data/paging.js';
import { linkTo } from '../data/route.js';
import { useShared } from '../data/shared.js';
import { callerText } from '../parts/call.js';
import { EntryBody, isRoutine, labelOf } from '../parts/entry.js';
import { Choice } from '../parts/fields.js';
import { Badge, SeverityBadge, Time } from '../parts/labels.js';
import { Card, Page } from '../parts/layout.js';
import { More } from '../parts/more.js';
import { Empty, Failure, Loaded } from '../parts/states.js';
import { Text } from '../parts/text.js';
import { INCIDENT_WORDS } from '../words.js';
import { HaltButton } from './halt-form.js';

const PAGE_SIZE = 200;
const DETAILS = [
  ['calls', 'Main steps'],
  ['all', 'Every entry'],
] as const;

/** The newest entries, unless `seq` lies further back: then those that end with it. */
async function entriesAround(
  query: Query,
  seq: number | undefined,
  wanted: () => boolean,
): Promise<List<LogItem> & { isPast?: true }> {
  const newest = await getMatches<LogItem>('log', query, wanted);
  if (seq === undefined || !newest.next || seq >= newest.next) return newest;
  return { ...(await get<List<LogItem>>('log', { ...query, before: seq + 1 })), isPast: true };
}

function Step({
  entry,
  incidents,
  isSought,
  usualCaller,
}: {
  entry: LogItem;
  incidents: readonly Incident[];
  isSought: boolean;
  usualCaller?: string;
}): VNode {
  const { tone, text } = labelOf(entry);
  return (
    <li class={tone} aria-current={isSought || undefined} tabIndex={isSought ? -1 : undefined}>
      <Time at={entry.at} />
      <span>
        <Badge tone={tone}>{text}</Badge>
      </span>
      <div class="stack">
        <EntryBody of={entry} usualCaller={usualCaller} />
        {incidents.map(({ incident_id, anomaly_type, severity, description }) => (
          <p class="notice plain finding">
            <SeverityBadge of={severity} />{' '}
            <a href={linkTo('incidents', incident_id)}>{INCIDENT_WORDS[anomaly_type]}</a> <Text of={description} />
          </p>
        ))}
      </div>
    </li>
  );
}

export function Timeline({ id, seq }: { id: string; seq?: number }): VNode {
  const query = { session: id, events: 'all', limit: PAGE_SIZE };
  const entries = useResource((wanted) => entriesAround(query, seq, wanted), [seq], 2000);
  const incidents = useResource(() => get<IncidentList>('v1/incidents', { session: id, limit: 100 }), [], 5000);
  const tier = useResource(() => get<{ data: { tier: Tier } }>(`v1/sessions/${encodeURIComponent(id)}/tier`), []);
  const paging = usePaging('log', query, entries.value ?? { data: [] });
  const [detail, setDetail] = useState<'calls' | 'all'>('calls');
  const session = useResource(() => findSession(id), [], 2000).value;
  const ownHalt = useShared().waiting.value?.halts.find(({ session_id }) => session_id === id);
  const widerHalt = session?.halt?.session_id === undefined ? session?.halt : undefined;

  const isLoaded = entries.value !== undefined;
  useEffect(() => document.querySelector<HTMLElement>('.timeline [aria-current]')?.focus(), [isLoaded, seq]);

  const raisedAt = (at: number): Incident[] => incidents.value?.data.filter((incident) => incident.seq === at) ?? [];
  const steps = paging.list.data
    .filter((entry) => detail === 'all' || !isRoutine(entry) || entry.seq === seq || raisedAt(entry.seq).length > 0)
    .reverse();
  const caller = session ? callerText(session) : undefined;
  const about = [caller, session && tier.value && `Trust tier: ${tier.value.data.tier}`];

  return (
    <Page
      title={
        <>
          Session <Text class="mono" of={id} /> {(ownHalt ?? widerHalt) && <Badge tone="bad">halted</Badge>}
        </>
      }
      about={<Text of={about.filter(Boolean).join(' · ') || '\u00a0'} />}
      tools={<HaltButton scope={{ session_id: id }} lifts={ownHalt} />}
    >
      {widerHalt && (
        <a class="notice bad" href={linkTo('holds')}>
          <Text of={`Its calls are denied, because ${scopeName(widerHalt)} is halted.`} />
        </a>
      )}
      <Card title="Timeline" tools={<Choice label="Detail" value={detail} options={DETAILS} onChange={setDetail} />}>
        <More of={paging} />
        <Loaded of={entries}>
          {({ isPast }) => (
            <>
              {paging.list.data.length === 0 && <Empty title="The journal has nothing on this session" />}
              <ol class="timeline">
                {steps.map((entry) => (
                  <Step
                    key={entry.seq}
                    entry={entry}
                    incidents={raisedAt(entry.seq)}
                    isSought={entry.seq === seq}
                    usualCaller={caller}
                  />
                ))}
              </ol>
              {paging.paused && (
                <div class="more">
                  <span class="muted">New steps are not shown while you look at older ones.</span>
                  <button type="button" onClick={paging.resume}>
                    Follow again
                  </button>
                </div>
              )}
              {isPast && (
                <div class="more">
                  <a href={linkTo('sessions', id)}>The session went on. Go to its newest steps</a>
                </div>
              )}
            </>
          )}
        </Loaded>
      </Card>
      <Failure error={incidents.error && new Error(`Its incidents could not be read. ${incidents.error.message}`)} />
    </Page>
  );
}
