import type { Observable } from 'rxjs';
import { z } from 'zod';
import { withQuery } from '../../../util/http/query.js';
import { type Frame, framesIn, type RawFrame, subscribeTo } from './frames.js';
import {
  type Connection,
  type Credentials,
  failureOf,
  Http,
  ignoreRefusal,
  TrueForgeError,
  type WriteMethod,
} from './http.js';
import { type AnswerItem, parseShape, type TurnEvent } from './wire.js';

export interface Page<Item> {
  readonly items: readonly Item[];
  readonly next?: string;
}

export const pageOf = <Item extends z.ZodType>(item: Item): z.ZodType<Page<z.output<Item>>> =>
  z
    .object({ data: z.array(item), pagination: z.object({ next_page_token: z.string().nullish() }).nullish() })
    .transform(({ data, pagination }) => ({ items: data, next: pagination?.next_page_token || undefined }));

/** The items of one page after another, up to `most`. */
export async function allItems<Item>(
  read: (pageToken?: string) => Promise<Page<Item>>,
  most = Infinity,
): Promise<Item[]> {
  const items: Item[] = [];
  for (let page = await read(); ; page = await read(page.next)) {
    for (const item of page.items) items.push(item);
    if (page.next === undefined || items.length >= most) return items.slice(0, most);
  }
}

export const sessionSummary = z
  .object({
    id: z.string(),
    updated_at: z.string(),
    agent: z.object({ name: z.string().nullish() }).nullish(),
    created_by: z.string().nullish().catch(null),
    created_by_subject: z.object({ subject_id: z.string() }).nullish().catch(null),
  })
  .transform(({ id, updated_at, agent, created_by, created_by_subject }) => {
    const member = created_by_subject?.subject_id ?? created_by;
    return { id, updatedAt: Date.parse(updated_at), agent: agent?.name ?? null, ...(member ? { member } : {}) };
  });

const storedEvent = z
  .object({ turn_id: z.string(), event: z.custom<object>((event) => typeof event === 'object' && event !== null) })
  .transform(({ turn_id, event }) => ({ turnId: turn_id, event }));

const turn = z
  .object({
    id: z.string(),
    previous_turn_id: z.string().nullish(),
    input: z.array(z.object({ type: z.string() })).nullish(),
  })
  .transform(({ id, previous_turn_id, input }) => ({
    id,
    /** The turn whose pause it answers, if it answers one. */
    answers: input?.some(({ type }) => type !== 'user.message') ? previous_turn_id : undefined,
  }));

const turnPage = pageOf(turn);
const sessionPage = pageOf(sessionSummary);
const oneSession = z.object({ data: sessionSummary });
const eventPage = pageOf(storedEvent);

export type SessionSummary = z.output<typeof sessionSummary>;

export interface StoredEvent extends TurnEvent {
  readonly event: {
    readonly id?: string;
    readonly type?: string;
    readonly created_at?: string;
    readonly state?: { readonly status?: string };
  };
}

export interface EventQuery {
  readonly limit?: number;
  readonly pageToken?: string;
  readonly lastTurnId?: string;
}

export const sessionPath = (sessionId: string): string => `/sessions/${encodeURIComponent(sessionId)}`;
export const turnPath = (sessionId: string, turnId: string): string =>
  `${sessionPath(sessionId)}/turns/${encodeURIComponent(turnId)}`;

/** The routes that the bridge uses. A request that fails rejects with a `TrueForgeError`. */
export class TrueForge {
  readonly #http: Http;
  /** The operator sets the ceiling on a page of events, and a `limit` above it is refused. */
  #refusedLimit = Infinity;

  constructor(connection: Connection | Http) {
    this.#http = connection instanceof Http ? connection : new Http(connection);
  }

  /** A time by the server's clock, as this machine's clock would have given it. */
  readonly localTime = (serverTime: number): number => serverTime - this.#http.clockAheadMs;

  /** The same server, asked in a client's name. */
  as(credentials: Credentials): TrueForge {
    return new TrueForge(this.#http.as(credentials));
  }

  /** Most recently updated first. */
  sessions(pageToken?: string): Promise<Page<SessionSummary>> {
    return this.get(withQuery('/sessions', { page_token: pageToken }), sessionPage, "TrueForge's list of sessions");
  }

  async session(sessionId: string): Promise<SessionSummary> {
    return (await this.get(sessionPath(sessionId), oneSession, "TrueForge's session")).data;
  }

  /** Oldest first, of every branch. */
  turns(sessionId: string, pageToken?: string): Promise<Page<z.output<typeof turn>>> {
    const path = withQuery(`${sessionPath(sessionId)}/turns`, { page_token: pageToken });
    return this.get(path, turnPage, "TrueForge's list of turns");
  }

  /** The stored events of the session's newest turn and its ancestors, newest first. */
  async events(sessionId: string, query: EventQuery): Promise<Page<StoredEvent>> {
    const limit = query.limit !== undefined && query.limit < this.#refusedLimit ? query.limit : undefined;
    const { pageToken: page_token, lastTurnId: last_turn_id } = query;
    const path = withQuery(`${sessionPath(sessionId)}/events`, { limit, page_token, last_turn_id });
    try {
      return await this.get(path, eventPage, "TrueForge's list of events");
    } catch (error) {
      if (limit === undefined || failureOf(error).status !== 400) throw error;
      const page = await this.events(sessionId, { ...query, limit: undefined });
      this.#refusedLimit = Math.min(this.#refusedLimit, limit);
      return page;
    }
  }

  /** Undefined if the session has no turn, or is gone. */
  async newestTurn(sessionId: string): Promise<string | undefined> {
    return (await this.events(sessionId, { limit: 1 }).catch(ignoreRefusal(404)))?.items[0]?.turnId;
  }

  subscribe(sessionId: string, turnId: string): Observable<Frame> {
    return subscribeTo(this.#http, `${turnPath(sessionId, turnId)}/subscribe`);
  }

  /** Like `subscribe`, but it rejects if TrueForge refuses, and keeps each frame's text. `search` holds any cursor. */
  async stream(sessionId: string, turnId: string, search = ''): Promise<Observable<RawFrame>> {
    return framesIn(await this.#http.open(`${turnPath(sessionId, turnId)}/subscribe${search}`));
  }

  saveInlineAgent(sessionId: string, spec: object): Promise<void> {
    return this.write('PATCH', sessionPath(sessionId), { agent: { spec } });
  }

  cancel(sessionId: string): Promise<void> {
    return this.write('POST', `${sessionPath(sessionId)}/cancel`, {});
  }

  /**
   * Answers a `new-turn` pause, and gives the frames of the turn that this starts; leaving them does not stop it.
   * The parent is always named, because the default would cancel whichever turn happens to be running.
   */
  async answerWithTurn(
    sessionId: string,
    pausedTurnId: string,
    input: readonly AnswerItem[],
  ): Promise<Observable<RawFrame>> {
    const body = { previous_turn_id: pausedTurnId, stream: true, input };
    return framesIn(await this.#http.open(`${sessionPath(sessionId)}/turns`, body));
  }

  /** Answers calls of a `same-turn` pause. */
  answerInTurn(sessionId: string, turnId: string, events: readonly AnswerItem[]): Promise<void> {
    return this.write('POST', `${turnPath(sessionId, turnId)}/events`, { events });
  }

  async write(method: WriteMethod, path: string, body: object): Promise<void> {
    (await this.#http.open(path, body, method)).body.resume();
  }

  async get<Schema extends z.ZodType>(path: string, schema: Schema, what: string): Promise<z.output<Schema>> {
    const json = await this.#http.getJson(path);
    try {
      return parseShape(schema, json, what);
    } catch (error) {
      throw new TrueForgeError((error as Error).message);
    }
  }
}
