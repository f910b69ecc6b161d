// Sessions are read from the journal's index, and not kept in a view, as there is no bound to their number.
import type { Usage } from '../journal/activity-events.js';
import { type JournalEvent, type Observed, sessionOf, type Source, type Verdict } from '../journal/events.js';
import type { Journal } from '../journal/journal.js';
import { newestEntry } from '../journal/newest-entry.js';
import type { Trace } from '../journal/proxy-events.js';

const CALLS = ['verdict', 'observed'] as const;
const ACTIVITY = [...CALLS, 'trace', 'usage'] as const;
const PAGE_MS = 100;

type Activity = Verdict | Observed | Trace | Usage;

export interface SessionSummary {
  /** Its latest activity. */
  readonly seq: number;
  readonly at: string;
  readonly session_id: string;
  readonly source?: Source;
  readonly agent: string | null;
  readonly user?: string;
  readonly member?: string;
  readonly last_call?: Verdict | Observed;
}

export interface SessionSearch {
  /** Text that every match is stored with. */
  readonly contains: string | undefined;
  readonly accepts: (names: readonly (string | null | undefined)[]) => boolean;
}

const namesIn = (event: Partial<Pick<Verdict, 'session_id' | 'agent' | 'user' | 'member'>>) => [
  event.session_id,
  event.agent,
  event.user,
  event.member,
];

export async function findSession(journal: Journal, sessionId: string): Promise<SessionSummary | undefined> {
  const latest = await newestEntry(journal, { sessionId, events: ACTIVITY });
  if (!latest) return undefined;
  const event = latest.event as Activity;
  const call = ('tool' in event ? event : (await newestEntry(journal, { sessionId, events: CALLS }))?.event) as
    SessionSummary['last_call'] | undefined;
  return {
    seq: latest.seq,
    at: event.at,
    session_id: sessionId,
    source: call?.source ?? (event.event === 'trace' ? 'proxy' : undefined),
    agent: call?.agent ?? ('agent' in event ? event.agent : null),
    user: call?.user,
    member: call?.member ?? event.member,
    last_call: call,
  };
}

/** Most recently active first. A session's place is its newest entry that matches, so it is on one page only. */
export async function pageOfSessions(
  journal: Journal,
  { beforeSeq, limit, search }: { beforeSeq?: number; limit: number; search?: SessionSearch },
): Promise<{ data: SessionSummary[]; next?: number }> {
  const filter = { events: ACTIVITY, contains: search?.contains };
  const isMatch = (event: JournalEvent): boolean => search?.accepts(namesIn(event as Activity)) ?? true;
  const met = new Set<string | undefined>([undefined]);
  const isFirstMet = (event: JournalEvent): boolean =>
    !met.has(sessionOf(event)) && isMatch(event) && Boolean(met.add(sessionOf(event)));

  const data: SessionSummary[] = [];
  const deadline = performance.now() + PAGE_MS;
  let next = beforeSeq;
  do {
    const page = await journal.page(filter, { beforeSeq: next, limit: limit - data.length, where: isFirstMet });
    for (const { seq, event } of page.entries) {
      const sessionId = sessionOf(event)!;
      if (beforeSeq !== undefined && (await newestEntry(journal, { ...filter, sessionId, afterSeq: seq }, isMatch)))
        continue;
      const summary = await findSession(journal, sessionId);
      if (summary) data.push(summary);
    }
    // The entry that ended a full page has been tested, but not taken.
    met.clear();
    for (const id of [undefined, ...data.map(({ session_id }) => session_id)]) met.add(id);
    ({ next } = page);
  } while (next !== undefined && data.length < limit && performance.now() < deadline);
  return { data, next };
}
