import { LRUCache } from 'lru-cache';
import { lastValueFrom, type Observable } from 'rxjs';
import { keyOf } from '../../../../core/call.js';
import type { Frame, RawFrame } from '../../api/frames.js';
import { isRefusal } from '../../api/http.js';
import { GatewayError } from '../errors.js';
import type { JsonObject } from '../json.js';
import type { GatewayRequest, SessionIds, TurnIds } from '../request.js';
import { readJson } from '../upstream.js';
import type { Chain, Turn } from './chain.js';
import { EventStream } from './event-stream.js';
import { NOTICE_SUFFIX, SplicedStream } from './spliced-stream.js';
import { addMetrics, awaitsUser, errorState, isPause, pauseOf, REFUSED, shownToUser, stateForUser } from './stage.js';
import { isHeldBack, turnFrames } from './turn-frames.js';

/** How long after listing a chat's events the UI may ask whether its turn still runs, on a slow device or link. */
const RELOAD_MS = 30_000;
/** A page token of the gateway's own: which turn of the chain, and where in it. */
const CHAIN_TOKEN = /^turn(\d+)\.(.*)$/s;

type Item = { readonly turn_id: string; readonly event: Frame };

const isBrowser = ({ headers }: GatewayRequest<unknown>): boolean =>
  headers['sec-fetch-site'] !== undefined || headers.referer !== undefined;

/** TrueForge's JSON reply. Anything but a 200 is passed to the client, and gives nothing. */
async function dataOf<Data>(request: GatewayRequest<unknown>): Promise<({ data: Data } & JsonObject) | undefined> {
  const reply = await request.send();
  if (reply.statusCode === 200) return (await readJson(reply)) as { data: Data };
  await request.relay(reply);
  return undefined;
}

/** Shows turns and their events as if no pause that the gateway answers had happened. Each first asks TrueForge in the caller's name. */
export class TurnReads {
  /** The turns that a browser was just shown as unfinished. */
  readonly #shownUnfinished = new LRUCache<string, true>({ max: 10_000, ttl: RELOAD_MS });

  constructor(private readonly chainOf: (request: GatewayRequest<SessionIds, JsonObject | undefined>) => Chain) {}

  async getTurn(request: GatewayRequest<TurnIds>): Promise<void> {
    const json = await dataOf<Turn>(request);
    if (!json) return;
    const state = await this.chainOf(request).stateOf(json.data);
    // If the chain has ended since, the UI would not subscribe, and would show half an answer.
    const { id } = json.data;
    const isReloading = isBrowser(request) && this.#shownUnfinished.get(id) && this.#shownUnfinished.delete(id);
    request.reply(200, { ...json, data: { ...json.data, state: isReloading ? { status: 'running' } : state } });
  }

  /** Earlier turns stay as they are: the UI joins a finished chain by itself. */
  async listTurns(request: GatewayRequest<SessionIds>): Promise<void> {
    const json = await dataOf<Turn[]>(request);
    if (!json) return;
    const chain = this.chainOf(request);
    const newest = json.data.some(({ state }) => isPause(state)) && (await chain.trueforge.newestTurn(chain.sessionId));
    const data = json.data.map(async (turn) =>
      turn.id === newest ? { ...turn, state: await chain.stateOf(turn) } : turn,
    );
    request.reply(200, { ...json, data: await Promise.all(data) });
  }

  async listSessionEvents(request: GatewayRequest<SessionIds>): Promise<void> {
    const json = await dataOf<Item[]>(request);
    if (!json) return;
    const chain = this.chainOf(request);
    const { query } = request;
    const startsAtNewest = !query.get('page_token') && !query.get('last_turn_id');
    const newest = startsAtNewest ? json.data[0]?.turn_id : await chain.trueforge.newestTurn(chain.sessionId);
    const ofNewest = json.data.flatMap(({ turn_id, event }) => (turn_id === newest ? event : []));
    const shown = await withoutOpenPause(ofNewest, newest ?? '', chain);
    const data = json.data.flatMap((item) =>
      item.turn_id === newest ? shown(item.event).map((event) => ({ ...item, event })) : item,
    );

    const isUnfinished = !data.some(({ turn_id, event }) => turn_id === newest && event.type === 'turn.done');
    if (newest && startsAtNewest && isBrowser(request) && isUnfinished) this.#shownUnfinished.set(newest, true);
    request.reply(200, { ...json, data });
  }

  /** Each page is of one turn of the chain, so it may be short. */
  async listTurnEvents(request: GatewayRequest<TurnIds>): Promise<void> {
    const chain = this.chainOf(request);
    const first = await chain.turn(request.ids.turnId);
    if (!isPause(first.state) && first.state.status !== 'running') return request.forward();
    const { ids, before } = await chain.from(first, await chain.state());

    const { query } = request;
    const [, step = '0', token = query.get('page_token')] = CHAIN_TOKEN.exec(query.get('page_token') ?? '') ?? [];
    const turnId = (query.get('order') === 'desc' ? ids.toReversed() : ids)[Number(step)];
    if (turnId === undefined) throw new GatewayError(400, 'The page token is not one of this turn.');
    if (token) query.set('page_token', token);
    else query.delete('page_token');
    const { items, next } = await chain.events(turnId, query);

    const joined = items.filter(({ type }) => type !== 'turn.created' || turnId === first.id);
    const events =
      turnId === ids.at(-1)
        ? joined.flatMap(await withoutOpenPause(joined, turnId, chain))
        : joined.filter((event) => !isHeldBack(event));
    const data = events.map((event) =>
      event.type === 'turn.done' && before
        ? { ...event, state: { ...event.state, metrics: addMetrics(before, event.state?.metrics) } }
        : event,
    );
    const following = Number(step) + 1 < ids.length ? `turn${Number(step) + 1}.` : undefined;
    const next_page_token = next === undefined ? following : `turn${step}.${next}`;
    request.reply(200, { data, pagination: { limit: Number(query.get('limit')) || 100, next_page_token } });
  }

  async subscribe(request: GatewayRequest<TurnIds>): Promise<void> {
    const chain = this.chainOf(request);
    const { sessionId, turnId } = request.ids;
    const { cursor, search } = cursorOf(request);
    let frames: Observable<RawFrame> | undefined;
    try {
      frames = await chain.trueforge.stream(sessionId, turnId, search);
    } catch (error) {
      if (!isRefusal(error, 412) || !isPause((await chain.turn(turnId)).state)) throw error;
    }
    const state = frames ? undefined : await chain.state();
    const out = new EventStream(request.response);
    const stream = new SplicedStream(chain, out, { turnId, cursor });
    if (frames) stream.play(turnFrames(chain.trueforge, sessionId, frames, { turnId, search }));
    else await stream.playStored(turnId, state!).catch((error: unknown) => stream.fail(error));
    await lastValueFrom(out.closed);
  }
}

/** A number counts the frames of the whole chain, and an event's id is TrueForge's to find. */
function cursorOf({ headers, query }: GatewayRequest<TurnIds>): { cursor: number; search: string } {
  const number = String(headers['last-event-id'] ?? query.get('after_sequence_number') ?? 0);
  if (!/^\d{1,15}$/.test(number)) throw new GatewayError(400, 'The cursor must be a whole number.');
  query.delete('after_sequence_number');
  for (const name of ['after_event_id', 'from_event_id']) {
    const id = query.get(name);
    if (!id?.endsWith(NOTICE_SUFFIX)) continue;
    query.delete(name);
    query.set('from_event_id', id.slice(0, -NOTICE_SUFFIX.length));
  }
  return { cursor: Number(number), search: query.size > 0 ? `?${query.toString()}` : '' };
}

/** What is shown of each of a turn's events: nothing of a pause that is open, apart from what is for the user. */
async function withoutOpenPause(
  events: readonly Frame[],
  turnId: string,
  chain: Chain,
): Promise<(event: Frame) => Frame[]> {
  const asIs = (event: Frame): Frame[] => [event];
  if (!events.some(isHeldBack)) return asIs;
  const done = events.find(({ type }) => type === 'turn.done');
  const transcript = done ? undefined : await chain.transcript();
  const isOpen = transcript ? transcript.turn.id === turnId && transcript.turn.status !== 'over' : isPause(done?.state);
  const pause =
    isOpen &&
    (transcript
      ? transcript.pause({ early: true })
      : pauseOf(turnId, done?.state?.required_actions ?? [], 'turn.done'));
  if (!pause) return asIs;

  const state = await chain.state();
  const stage = transcript?.turn.status === 'running' ? 'gateway' : await chain.stageOf(pause, state);
  const waiting = new Set(pause.waiting.map(({ call }) => keyOf(call)));
  const requestIds = new Set(pause.waiting.map(({ requestId }) => requestId));
  return (event) => {
    if (!isHeldBack(event)) return [event];
    if (stage === 'refused' && event.state) return [{ ...event, state: errorState(REFUSED) }];
    if (stage === 'user')
      return event.state
        ? [{ ...event, state: stateForUser(event.state, state) }]
        : shownToUser(event, (key) => !waiting.has(key) || awaitsUser(state)(key));
    return event.state || requestIds.has(event.id ?? '') || !transcript ? [] : [event];
  };
}
