import { randomUUID } from 'node:crypto';
import type { AnswerItem } from '../../adapters/trueforge/api/wire.js';
import { answersFor } from '../../adapters/trueforge/contracts/index.js';
import { resolveCall, resolvePause } from '../../adapters/trueforge/transcript/resolve.js';
import { Transcript } from '../../adapters/trueforge/transcript/transcript.js';
import type { Pause } from '../../adapters/trueforge/transcript/updates.js';
import { keyOf, type ToolCall } from '../../core/call.js';
import { sha256 } from '../../core/input/hash.js';
import type { CallStatus } from '../../core/sessions/session-state.js';
import { GateError } from '../gate/errors.js';
import { requireGate } from '../gate/installed.js';
import type { CallContext, Guard } from '../gate/types.js';
import { questionsOf, replyItems, signInsOf } from './people.js';
import { HARNESS, refusalFrom } from './refusal.js';
import { eventsOf, eventsSinceLastMessage } from './stored-events.js';
import type { DriverOptions, EmbeddedTurn, Reply, ResumeTurnOptions, RunTurnOptions, TurnOutcome } from './types.js';

/** TrueForge refuses a turn id that it has seen, so deriving one lets a pause be answered only once. */
const resumeIdOf = (sessionId: string, pausedId: string): string =>
  `resume-${sha256(`${sessionId}/${pausedId}`).slice(0, 26)}`;

function endOf(state: unknown): 'done' | 'cancelled' | 'error' {
  const { status } = state as { status: string };
  return status === 'done' || status === 'cancelled' ? status : 'error';
}

/** Runs one session's turns, answering each pause, until one needs no answer or needs a person's. */
class Driver<Resolver, Event, State> {
  readonly #transcript = new Transcript();
  readonly #gate: Guard;
  readonly #signal: AbortSignal;

  constructor(private readonly options: DriverOptions<Resolver, Event, State>) {
    this.#gate = requireGate(options.gate);
    this.#signal = options.signal ?? new AbortController().signal;
  }

  async start(turnId: string, input: { type: string }[], previousId: string | undefined): Promise<TurnOutcome<State>> {
    return this.#drive(await this.#create(turnId, input, previousId));
  }

  async resume(turnId: string, replies: readonly Reply[]): Promise<TurnOutcome<State>> {
    const { session } = this.options;
    const paused = await session.getTurn(turnId);
    if (!paused) throw new GateError(`The session ${session.session_id} has no turn ${turnId}.`);
    const { state } = paused;
    // These events are read only to learn what waits. Their results were recorded when they happened.
    for (const event of await eventsSinceLastMessage(session)) this.#transcript.apply(event);

    const { id, status } = this.#transcript.turn;
    if (id !== turnId) return { status: 'already-answered', turnId, state };
    // A turn that failed or was cancelled can leave calls open, and TrueForge takes no message until they are closed.
    if (status === 'running' || (status === 'over' && endOf(state) === 'done')) {
      throw new GateError(`The turn ${turnId} is ${status}, so there is nothing to resume.`);
    }
    const next = await this.#answer(replyItems(questionsOf(this.#pause()), replies));
    return typeof next === 'string' ? { status: next, turnId, state } : this.#drive(next);
  }

  async #drive(first: EmbeddedTurn<Event, State>): Promise<TurnOutcome<State>> {
    for (let turn = first; ;) {
      await this.#play(turn);
      const last = { turnId: turn.id, state: turn.state };
      const questions = questionsOf(this.#pause());
      if (this.#transcript.turn.status !== 'waiting') return { ...last, status: endOf(turn.state) };
      // Nobody else can answer an embedded pause, so its calls can wait to be judged until the person is back.
      if (questions.length > 0 || this.#transcript.turn.needsPerson) {
        return { ...last, status: 'needs-person', questions, signIns: signInsOf(turn.state) };
      }
      const next = await this.#answer([]);
      if (typeof next === 'string') return { ...last, status: next };
      turn = next;
    }
  }

  /** Streaming a turn is what runs it. Whatever ran counts in the session, even if the listener throws. */
  async #play(turn: EmbeddedTurn<Event, State>): Promise<void> {
    try {
      for await (const event of turn.stream()) await this.options.onEvent?.(event, turn.id);
    } finally {
      for (const step of (await eventsOf(turn)).flatMap((event) => this.#transcript.apply(event))) {
        if (step.kind !== 'result') continue;
        const call = resolveCall(step.call);
        const context = { ...this.#contextOf(call), finishedAt: step.at };
        this.#gate.recordOutcome?.(call.tool, call.input, step.content, context);
      }
    }
  }

  #pause(): Pause<ToolCall> | undefined {
    const { id, unknownShape } = this.#transcript.turn;
    if (unknownShape) throw new GateError(`The turn ${id} is left unanswered: ${unknownShape}.`);
    const pause = this.#transcript.pause({ early: true });
    return pause && resolvePause(pause);
  }

  /** Judges every call of the pause, listed or not, and makes the next turn or says why it did not. */
  async #answer(replies: AnswerItem[]): Promise<EmbeddedTurn<Event, State> | 'already-answered' | 'cancelled'> {
    const { session } = this.options;
    const pausedId = this.#transcript.turn.id;
    const nextId = resumeIdOf(session.session_id, pausedId);
    if (await session.getTurn(nextId)) return 'already-answered';

    const pause = this.#pause();
    const waiting = pause?.waiting.filter(({ waitsFor }) => waitsFor !== 'reply') ?? [];
    const rulings = new Map(
      await Promise.all(waiting.map(async ({ call }) => [call, await this.#rule(call)] as const)),
    );
    const answers = pause ? answersFor({ ...pause, waiting, needsPerson: false }, (call) => rulings.get(call)) : [];
    try {
      this.#signal.throwIfAborted();
      return await this.#create(nextId, [...answers.map(({ item }) => item), ...replies], pausedId);
    } catch (error) {
      if (await session.getTurn(nextId)) return 'already-answered';
      for (const { call } of waiting) this.#gate.withdraw?.(this.#contextOf(call));
      if (this.#signal.aborted) return 'cancelled';
      throw error;
    }
  }

  async #rule(call: ToolCall): Promise<CallStatus> {
    const refusal = await refusalFrom(() => this.#gate.guard(call.tool, call.input, this.#contextOf(call)));
    return refusal === undefined ? { decision: 'allow' } : { decision: 'deny', refusal };
  }

  async #create(turn_id: string, input: { type: string }[], previous?: string): Promise<EmbeddedTurn<Event, State>> {
    const { session, resolver } = this.options;
    const signal = this.#signal;
    return session.createTurn({ turn_id, input, previous_turn_id: previous, signal, resolver: await resolver() });
  }

  #contextOf(call: ToolCall): CallContext {
    const { session, agent, user, groups } = this.options;
    return {
      user,
      groups,
      sessionId: session.session_id,
      agent: agent ?? session.agent?.name ?? undefined,
      harness: HARNESS,
      server: call.server ?? undefined,
      turnId: call.turnId,
      threadId: call.threadId,
      toolCallId: call.id,
      outcomeKey: keyOf(call),
      proposedAt: call.proposedAt,
      fault: call.fault,
      signal: this.#signal,
    };
  }
}

/** Sends a person's message, and carries on through every pause until the work ends or a person is needed. */
export async function runTurn<Resolver, Event, State>(
  options: RunTurnOptions<Resolver, Event, State>,
): Promise<TurnOutcome<State>> {
  const { input, turnId = randomUUID(), previousTurnId } = options;
  const messages = typeof input === 'string' ? [{ type: 'user.message', content: input }] : [...input];
  if (messages.length === 0 || messages.some(({ type }) => type !== 'user.message')) {
    throw new GateError('runTurn takes only user messages. To carry on from a pause, call resumeTurn.');
  }
  return new Driver(options).start(turnId, messages, previousTurnId);
}

/** Carries on from a pause, with a person's replies. It needs no memory of the run that paused, and is safe to repeat. */
export const resumeTurn = async <Resolver, Event, State>(
  options: ResumeTurnOptions<Resolver, Event, State>,
): Promise<TurnOutcome<State>> => new Driver(options).resume(options.turnId, options.replies ?? []);
