import { LRUCache } from 'lru-cache';
import { from, lastValueFrom, mergeMap, takeWhile } from 'rxjs';
import { allItems, type TrueForge } from '../api/client.js';
import { SessionCalls } from './session-calls.js';

/** A turn puts its session at the head of the list, so one that is making a call is among the first. */
export const SESSIONS_SEARCHED = 200;
const READS_AT_ONCE = 4;
const SESSIONS_KEPT = 1000;

export interface FoundSessions {
  /** The one that has stored the MCP session's id, or else all that were searched. */
  readonly sessions: readonly SessionCalls[];
  readonly isCertain: boolean;
}

/** Finds the TrueForge session that an MCP session belongs to, with its events as they are now. */
export class SessionFinder {
  readonly #byId = new LRUCache<string, SessionCalls>({ max: SESSIONS_KEPT });
  readonly #byMcpSession = new LRUCache<string, SessionCalls>({ max: SESSIONS_KEPT });

  constructor(private readonly trueforge: TrueForge) {}

  async find(server: string, mcpSessionId: string | undefined): Promise<FoundSessions> {
    const key = `${server}/${mcpSessionId}`;
    const known = this.#byMcpSession.get(key);
    if (known) return known.refresh().then(() => ({ sessions: [known], isCertain: true }));

    const isOwner = (session: SessionCalls): boolean => !!mcpSessionId && session.hasMcpSession(server, mcpSessionId);
    const sessions = await this.#newest();
    const seen = sessions.find(isOwner);
    const read = async (session: SessionCalls): Promise<SessionCalls> => session.refresh().then(() => session);
    await lastValueFrom(
      from(seen ? [seen] : sessions.filter(({ isAtRest }) => !isAtRest)).pipe(
        mergeMap(read, READS_AT_ONCE),
        takeWhile((session) => !isOwner(session)),
      ),
      { defaultValue: undefined },
    );
    const owner = sessions.find(isOwner);
    if (!owner) return { sessions, isCertain: false };
    this.#byMcpSession.set(key, owner);
    return { sessions: [owner], isCertain: true };
  }

  async #newest(): Promise<SessionCalls[]> {
    const summaries = await allItems((pageToken) => this.trueforge.sessions(pageToken), SESSIONS_SEARCHED);
    // A session that moves up the list while it is read can be on two pages.
    return [...new Map(summaries.map((summary) => [summary.id, summary])).values()].map((summary) => {
      const session = this.#byId.get(summary.id) ?? new SessionCalls(this.trueforge, summary);
      if (summary.updatedAt > session.summary.updatedAt) session.summary = summary;
      this.#byId.set(summary.id, session);
      return session;
    });
  }
}
