import type { ComponentChildren, VNode } from 'preact';
import { NO_SESSION } from '../../journal/events.js';
import type { List } from '../../service/api/input.js';
import type { LogItem } from '../../service/api/replies.js';
import { get } from '../data/api.js';
import { linkTo } from '../data/route.js';
import { EntryBody, labelOf } from './entry.js';
import { Badge, Time } from './labels.js';

function suspectId(entry: LogItem): string | undefined {
  if (entry.event === 'finished') return entry.injection && entry.tool_call_id;
  return entry.event === 'trace' ? entry.findings?.find(({ tool_call_id }) => tool_call_id)?.tool_call_id : undefined;
}

/** The verdict on the call whose result an entry reports as suspect. It has the arguments, such as the file's name. */
export async function suspectCallOf(entry: LogItem): Promise<LogItem | undefined> {
  const id = suspectId(entry);
  if (id === undefined) return undefined;
  const whose = entry.event === 'trace' && entry.member ? { user: entry.member } : { session: sessionIn(entry) };
  const { data } = await get<List<LogItem>>('log', { ...whose, q: id, before: entry.seq, limit: 20 });
  return data.find((each) => each.event === 'verdict' && each.tool_call_id === id);
}

const sessionIn = (entry: LogItem): string => ('session_id' in entry && entry.session_id) || NO_SESSION;

function linkOf(entry: LogItem): string | undefined {
  if (entry.event === 'trace') return linkTo('traces', entry.traceId);
  return 'session_id' in entry && entry.session_id
    ? linkTo('sessions', entry.session_id, { seq: entry.seq })
    : undefined;
}

interface Props {
  readonly title: string;
  readonly entries: readonly LogItem[];
  readonly extra?: (entry: LogItem) => ComponentChildren;
}

export const EntryList = ({ title, entries, extra }: Props): VNode => (
  <>
    <h3>{title}</h3>
    <ol class="evidence" aria-label={title}>
      {entries.map((entry) => (
        <li>
          <span>
            <Badge tone={labelOf(entry).tone}>{labelOf(entry).text}</Badge>
          </span>
          <div class="stack">
            <EntryBody of={entry} />
            {extra?.(entry)}
          </div>
          <a href={linkOf(entry)}>
            <Time at={entry.at} />
          </a>
        </li>
      ))}
    </ol>
  </>
);
