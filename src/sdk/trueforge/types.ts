// The parts of `@truefoundry/trueforge-core/agent-session` that the driver uses, so that it is no dependency.
import type { Guard } from '../gate/types.js';

interface Page<Item> {
  readonly data: readonly Item[];
  readonly pagination: { readonly next_page_token?: string | undefined };
}

interface PageRequest {
  limit: number;
  page_token?: string;
}

export interface EmbeddedTurn<Event = unknown, State = unknown> {
  readonly id: string;
  readonly state: State;
  stream(): AsyncIterable<Event>;
  listEvents(request: PageRequest & { order: 'asc' }): Promise<Page<unknown>>;
}

export interface EmbeddedSession<Resolver = unknown, Event = unknown, State = unknown> {
  readonly session_id: string;
  readonly agent?: { readonly type: string; readonly name?: string | null | undefined };
  createTurn(request: {
    turn_id: string;
    input?: { type: string }[] | undefined;
    previous_turn_id?: string | undefined;
    signal: AbortSignal;
    resolver: Resolver;
  }): Promise<EmbeddedTurn<Event, State>>;
  getTurn(turnId: string): Promise<{ readonly state: State } | undefined>;
  /** Newest first. */
  listEvents(request: PageRequest): Promise<Page<{ readonly turn_id: string; readonly event: unknown }>>;
}

export interface DriverOptions<Resolver, Event, State> {
  readonly session: EmbeddedSession<Resolver, Event, State>;
  /** A turn closes its resolver, so each needs a new one. */
  readonly resolver: () => NoInfer<Resolver> | Promise<NoInfer<Resolver>>;
  readonly gate?: Guard | undefined;
  /** The name that `roles` see. By default a saved agent's own. */
  readonly agent?: string | undefined;
  /** The person whom the agent works for, and that person's groups. */
  readonly user?: string | undefined;
  readonly groups?: readonly string[] | undefined;
  readonly signal?: AbortSignal | undefined;
  /** Gets every streamed event of every turn. The turn waits for it, and is cancelled if it throws. */
  readonly onEvent?: ((event: Event, turnId: string) => unknown) | undefined;
}

export interface RunTurnOptions<Resolver, Event, State> extends DriverOptions<Resolver, Event, State> {
  readonly input: string | readonly { readonly type: 'user.message'; readonly content: unknown }[];
  /** By default a random one. */
  readonly turnId?: string | undefined;
  /** By default the session's newest turn. */
  readonly previousTurnId?: string | undefined;
}

export interface Reply {
  readonly threadId: string;
  readonly toolCallId: string;
  readonly content: string;
}

export interface ResumeTurnOptions<Resolver, Event, State> extends DriverOptions<Resolver, Event, State> {
  /** The paused turn. */
  readonly turnId: string;
  /** One for each of its questions. */
  readonly replies?: readonly Reply[] | undefined;
}

/** A call that only the host can answer, such as `ask_user_question`. */
export interface Question {
  readonly threadId: string;
  readonly toolCallId: string;
  readonly tool: string;
  readonly input: unknown;
}

export interface SignIn {
  readonly server: string;
  readonly url: string;
}

/** `turnId` and `state` are those of the last turn that the driver saw. */
export type TurnOutcome<State = unknown> = { readonly turnId: string; readonly state: State } &
  /** When it is done, `state.output` is the last message. Otherwise `resumeTurn` tries again. */
  (
    | { readonly status: 'done' | 'cancelled' | 'error' }
    /** The pause has been answered before, so nothing was sent. */
    | { readonly status: 'already-answered' }
    /** No call of this pause has run. They are judged when the replies come. */
    | { readonly status: 'needs-person'; readonly questions: readonly Question[]; readonly signIns: readonly SignIn[] }
  );
