import { z } from 'zod';
import type { SessionState } from '../../../../core/sessions/session-state.js';
import { isObject } from '../../../../policy/call.js';
import { allItems, type Page, pageOf, type TrueForge, turnPath } from '../../api/client.js';
import type { Frame } from '../../api/frames.js';
import { readTranscript } from '../../api/session-reader.js';
import type { Transcript } from '../../transcript/transcript.js';
import type { SessionDetail } from '../../session/agent-servers.js';
import type { Driver, Drivers } from './drivers.js';
import {
  addMetrics,
  errorState,
  isPause,
  type Metrics,
  type OpenPause,
  pauseOf,
  REFUSED,
  type Stage,
  stageOf,
  stateForUser,
  type TurnState,
} from './stage.js';

const TURN = z.object({ data: z.looseObject({ id: z.string(), state: z.custom<TurnState>(isObject) }) });
const EVENTS = pageOf(z.custom<Frame>(isObject));

export type Turn = z.output<typeof TURN>['data'];

/** What came after a pause: a turn that carries on the same answer, one that a client started, or nothing yet. */
export type Sequel =
  { readonly kind: 'continued'; readonly turnId: string } | { readonly kind: 'client' | 'abandoned' | 'pending' };

const RUNNING: TurnState = { status: 'running' };

/**
 * A client's turn and the turns that the gateway added to it by answering its pauses, which the client sees as one. It
 * is read from TrueForge and the journal alone, so any replica can show it.
 */
export class Chain {
  constructor(
    readonly trueforge: TrueForge,
    readonly sessionId: string,
    readonly drivers: Drivers,
    private readonly traceparent?: string,
  ) {}

  /** Takes the session over in the name of this request's client. */
  takeOver(session: SessionDetail): Promise<Driver> {
    return this.drivers.take(this.trueforge, session, this.traceparent);
  }

  state(): Promise<SessionState> {
    return this.drivers.stateOf(this.sessionId);
  }

  async turn(turnId: string): Promise<Turn> {
    return (await this.trueforge.get(turnPath(this.sessionId, turnId), TURN, "TrueForge's turn")).data;
  }

  events(turnId: string, query: URLSearchParams): Promise<Page<Frame>> {
    return this.trueforge.get(
      `${turnPath(this.sessionId, turnId)}/events?${query.toString()}`,
      EVENTS,
      "TrueForge's list of events",
    );
  }

  /** The session as TrueForge has stored it. */
  transcript(): Promise<Transcript> {
    return readTranscript(this.trueforge, this.sessionId);
  }

  async sequelOf(pausedId: string, state: SessionState): Promise<Sequel> {
    let turnId = state.attempts[pausedId]?.nextTurnId;
    if (turnId === undefined) {
      if ((await this.trueforge.newestTurn(this.sessionId)) === pausedId) return { kind: 'pending' };
      // The journal lacks the turn if the reply to the answer was lost.
      turnId = await this.#answerTo(pausedId);
    }
    if (turnId === undefined) return { kind: 'abandoned' };
    return state.turns[turnId]?.byClient ? { kind: 'client' } : { kind: 'continued', turnId };
  }

  /** The chain from `first` on: its turns' ids, its last turn, and the sum of the metrics before that. */
  async from(
    first: Turn,
    state: SessionState,
  ): Promise<{ ids: string[]; last: Turn; before?: Metrics; sequel?: Sequel }> {
    const ids = [first.id];
    let before: Metrics | undefined;
    let turn: Turn | undefined = first;
    for (;;) {
      const id = ids.at(-1)!;
      const noted = state.attempts[id]?.nextTurnId ? state.turns[id]?.metrics : undefined;
      if (!noted) turn ??= await this.turn(id);
      if (turn && (turn.state.status !== 'done' || !isPause(turn.state))) return { ids, last: turn, before };
      const sequel = await this.sequelOf(id, state);
      if (sequel.kind !== 'continued') return { ids, last: turn ?? (await this.turn(id)), before, sequel };
      before = addMetrics(before, turn?.state.metrics ?? noted);
      ids.push(sequel.turnId);
      turn = undefined;
    }
  }

  /** What a client is told of a turn: `running` until its chain has ended or needs the user, and then how that stands. */
  async stateOf(turn: Turn): Promise<TurnState> {
    if (!isPause(turn.state)) return turn.state;
    const state = await this.state();
    const { last, before, sequel } = await this.from(turn, state);
    const shown = !isPause(last.state)
      ? last.state
      : sequel && sequel.kind !== 'pending'
        ? stateForUser(last.state, state)
        : await this.#whilePaused(last, state);
    return shown.status === 'running' || !before ? shown : { ...shown, metrics: addMetrics(before, shown.metrics) };
  }

  /** A pause that waits for the gateway is taken up, if need be: this may be its owner's first request since a crash. */
  async stageOf(pause: OpenPause, state: SessionState): Promise<Stage> {
    const stage = stageOf(pause, state);
    if (stage === 'gateway') await this.drivers.ensure(this.trueforge, this.sessionId);
    return stage;
  }

  async #whilePaused({ id, state: paused }: Turn, state: SessionState): Promise<TurnState> {
    const transcript = paused.status === 'done' ? undefined : await this.transcript();
    const pause = transcript ? transcript.pause() : pauseOf(id, paused.required_actions ?? [], 'turn.done');
    const stage = pause ? await this.stageOf(pause, state) : transcript?.turn.needsPerson ? 'user' : 'gateway';
    if (stage === 'refused') return errorState(REFUSED);
    return stage === 'user' ? stateForUser(paused, state) : RUNNING;
  }

  async #answerTo(pausedId: string): Promise<string | undefined> {
    const turns = await allItems((pageToken) => this.trueforge.turns(this.sessionId, pageToken));
    return turns.findLast(({ answers }) => answers === pausedId)?.id;
  }
}
