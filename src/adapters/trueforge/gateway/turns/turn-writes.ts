import { randomUUID } from 'node:crypto';
import { firstValueFrom, lastValueFrom, type Observable } from 'rxjs';
import { z } from 'zod';
import { iso } from '../../../../core/records.js';
import type { SessionState } from '../../../../core/sessions/session-state.js';
import { framesIn, type RawFrame } from '../../api/frames.js';
import { isRefusal } from '../../api/http.js';
import { contractOf } from '../../contracts/index.js';
import { makeEveryToolPause, readSession, type SessionDetail } from '../../session/agent-servers.js';
import type { UserInput } from '../../session/pause-guard.js';
import { answeredElsewhere, GatewayError, OUTCOME_UNKNOWN } from '../errors.js';
import { checked, type JsonObject } from '../json.js';
import type { GatewayRequest, SessionIds, TurnIds } from '../request.js';
import type { UpstreamReply } from '../upstream.js';
import { cancelWhenRunning, closeOpenCalls } from './cancel.js';
import type { Chain } from './chain.js';
import { EventStream } from './event-stream.js';
import type { LostCancels } from './lost-cancels.js';
import { SplicedStream } from './spliced-stream.js';
import { stageOf } from './stage.js';
import { turnFrames } from './turn-frames.js';
import { answersIn, closingInput, isOfType, userInputOf } from './user-input.js';

const NEW_TURN = z.object({
  input: z.array(z.unknown()).nullish(),
  previous_turn_id: z.string().nullish(),
  stream: z.boolean().nullish(),
});
const EVENTS = z.object({ events: z.array(z.unknown()).min(1) });

type Request<Ids = SessionIds> = GatewayRequest<Ids, JsonObject>;

/** The newest turn of the chain that `turnId` is in. Clients know a chain by its first. */
function endOfChain(turnId: string, state: SessionState): string {
  const next = state.attempts[turnId]?.nextTurnId;
  return next === undefined || state.turns[next]?.byClient ? turnId : endOfChain(next, state);
}

/** Starts, answers and cancels turns. No approval of a client's is ever passed on: only a driver answers a pause. */
export class TurnWrites {
  constructor(
    private readonly chainOf: (request: Request) => Chain,
    private readonly lostCancels: LostCancels,
  ) {}

  async createTurn(request: Request): Promise<void> {
    const { input, previous_turn_id: given, stream } = checked(NEW_TURN, request.body);
    const chain = this.chainOf(request);
    const session = await readSession(chain.trueforge, chain.sessionId);
    this.lostCancels.remember(chain.sessionId, request.credentials);
    const isNamed = !!given && given !== 'auto' && given !== 'none';
    const parent = isNamed ? endOfChain(given, await chain.state()) : given;
    const show = (frames: Observable<RawFrame>): Promise<unknown> =>
      stream === false ? replyWithTurn(request, frames) : splice(request, chain, frames);

    const isMessage = !!input?.length && input.every(isOfType('user.message'));
    if (isMessage || (parent === 'none' && !input?.length))
      return this.#start(request, chain, session, { previous_turn_id: parent ?? undefined }, { isFresh: true, show });

    const items = answersIn(input ?? []);
    const transcript = await chain.transcript();
    const { turn } = transcript;
    if (parent === 'none' || (isNamed && parent !== turn.id)) {
      throw new GatewayError(
        422,
        "Only a session's newest turn can be answered. Leave previous_turn_id out, or send a message.",
      );
    }
    if (turn.status === 'running' || (turn.status === 'waiting' && contractOf(turn).keepsTurn)) {
      throw new GatewayError(409, 'The turn is still going on, so it takes no answers here.');
    }
    const pause = transcript.pause();
    if (pause) return this.#answer(chain, session, userInputOf(items, pause, await chain.state()), show);
    if (turn.status === 'waiting' && turn.unknownShape)
      throw new GatewayError(422, `The gateway cannot answer this turn: ${turn.unknownShape}.`);
    // The parent is named, so that a pause which comes meanwhile is not answered.
    const body = { input: closingInput(items, transcript), previous_turn_id: turn.id || 'none' };
    return this.#start(request, chain, session, body, { isFresh: false, show });
  }

  /** Answers a pause that keeps its turn. */
  async createTurnEvents(request: Request<TurnIds>): Promise<void> {
    const { events } = checked(EVENTS, request.body);
    const chain = this.chainOf(request);
    const session = await readSession(chain.trueforge, chain.sessionId);
    const signIns = events.filter(isOfType('user.mcp_auth_continue'));
    const items = answersIn(events.filter((event) => !signIns.includes(event)));
    if (items.length > 0) {
      const pause = (await chain.transcript()).pause();
      if (pause?.turnId !== request.ids.turnId || !contractOf(pause).keepsTurn) {
        throw new GatewayError(409, 'Nothing in this turn is waiting for an answer here.');
      }
      const input = userInputOf(items, pause, await chain.state());
      await (await chain.takeOver(session)).resume(input);
      const { statuses } = await chain.state();
      if ([...input.denied.keys()].some((key) => statuses[key]?.decision !== 'deny')) throw answeredElsewhere();
    }
    if (signIns.length > 0) {
      await request.forward({ body: { events: signIns } });
      return chain.drivers.ensure(chain.trueforge, chain.sessionId);
    }
    request.reply(201, { data: items.map((item) => ({ ...item, id: randomUUID(), created_at: iso(Date.now()) })) });
  }

  async cancel(request: Request): Promise<void> {
    const chain = this.chainOf(request);
    const { trueforge, sessionId, drivers } = chain;
    const session = await readSession(trueforge, sessionId).catch(async (error: unknown) => {
      // The driver has the same expired token. Once woken it lets go, so that the owner's next request can take over.
      if (isRefusal(error, 401) && (await this.lostCancels.denyHolds(sessionId, request.credentials)))
        drivers.wake(sessionId);
      throw error;
    });
    const transcript = await chain.transcript();
    const pause = transcript.pause();
    const isForUser =
      transcript.turn.status === 'waiting' && (!pause || stageOf(pause, await chain.state()) !== 'gateway');
    if (transcript.turn.status === 'over' || contractOf(transcript.turn).keepsTurn || isForUser) {
      await request.forward();
      return transcript.turn.status === 'over' ? undefined : drivers.wake(sessionId);
    }
    // TrueForge leaves a pause as it is, so each is denied until the turn can be caught running.
    await (await chain.takeOver(session)).resume('cancel');
    await cancelWhenRunning(chain);
    request.reply(200, {});
  }

  async #start(
    request: Request,
    chain: Chain,
    session: SessionDetail,
    changes: JsonObject,
    { isFresh, show }: { isFresh: boolean; show: Show },
  ): Promise<void> {
    const { trueforge, sessionId } = chain;
    await makeEveryToolPause(trueforge, session);
    let driver = await chain.takeOver(session);
    const send = (more?: JsonObject): Promise<UpstreamReply> =>
      request.send({
        body: { ...request.body, ...changes, ...more, stream: true },
        headers: { accept: 'text/event-stream' },
      });
    let frames: Observable<RawFrame> | undefined;
    try {
      let reply = await send();
      if (reply.statusCode === 422 && isFresh && (await closeOpenCalls(chain, driver, changes.previous_turn_id))) {
        await reply.body.dump();
        driver = await chain.takeOver(session);
        reply = await send({ previous_turn_id: 'auto' });
      }
      if (reply.statusCode !== 200) return await request.relay(reply);
      frames = turnFrames(trueforge, sessionId, framesIn(reply));
    } finally {
      // The session was taken from whoever had it, who may have had a hold to see through.
      if (!frames) driver.resume().catch(() => undefined);
    }
    driver.start(frames, isFresh);
    await show(frames);
  }

  async #answer(chain: Chain, session: SessionDetail, input: UserInput, show: Show): Promise<void> {
    const driver = await chain.takeOver(session);
    let shown: Promise<unknown> | undefined;
    const listening = chain.drivers.signals(chain.sessionId).subscribe((signal) => {
      if (signal.kind === 'turn' && signal.input === input) shown ??= show(signal.frames);
    });
    try {
      await driver.resume(input);
    } catch (error) {
      if (!shown) throw error;
    } finally {
      listening.unsubscribe();
    }
    if (!shown && (await chain.trueforge.newestTurn(chain.sessionId)) !== input.turnId) throw answeredElsewhere();
    if (!shown)
      throw new GatewayError(
        422,
        'The turn still waits for an approver, or for more of your answers. Send all that it asks for at once.',
      );
    await shown;
  }
}

type Show = (frames: Observable<RawFrame>) => Promise<unknown>;

function splice(request: Request, chain: Chain, frames: Observable<RawFrame>): Promise<unknown> {
  const out = new EventStream(request.response);
  new SplicedStream(chain, out).play(frames);
  return lastValueFrom(out.closed);
}

async function replyWithTurn(request: Request, frames: Observable<RawFrame>): Promise<void> {
  const { event } = await firstValueFrom(frames).catch(() => {
    throw new GatewayError(
      OUTCOME_UNKNOWN,
      "TrueForge's reply broke off. The turn may have started, so look before you send it again.",
    );
  });
  const { type, id, thread_id, turn_id, ...turn } = event as JsonObject;
  request.reply(200, { data: { id: turn_id, session_id: request.ids.sessionId, input: [], ...turn } });
}
