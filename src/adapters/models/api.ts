import type { Refusal } from '../../core/keys/refusal.js';
import type { Trace } from '../../journal/proxy-events.js';
import type { Continuations } from './continuation-cache.js';
import type { Transcript } from './hidden-turns/transcript.js';
import type { Json } from './json.js';
import type { SseEvent } from './sse.js';

/** A tool call as any of the APIs carries it. */
export interface WireCall {
  readonly id: string | undefined;
  readonly name: string | undefined;
  /** JSON text, unchecked. */
  readonly arguments: string | undefined;
  readonly server?: string;
  /** The namespace or toolset that the tool belongs to. A rule may name that, too. */
  readonly group?: string;
  /** Why it cannot be trusted to be whole. */
  readonly fault?: string;
  /** The provider alone may name this call, or its form has no place for an id. */
  readonly keepsId?: true;
}

export const CUT_OFF = 'it was cut off at the token limit';
export const FILTERED = 'the provider stopped it';

/** The calls of an answer that was stopped in its last one, if there is a `fault` to say so. */
export const withLastFaulty = (calls: WireCall[], fault: string | undefined): WireCall[] =>
  fault && calls.length > 0 ? calls.with(-1, { ...calls.at(-1)!, fault }) : calls;

const RUNNING: readonly unknown[] = ['running', 'in_progress', 'calling'];

/** What a result's `status` says of its call. A word that is new here is not taken for success. */
export const progressOf = (status: unknown): { failed: boolean; isPartial: boolean } => ({
  failed: Boolean(status) && status !== 'completed' && status !== 'success',
  isPartial: RUNNING.includes(status),
});

/** One piece of the conversation that a request carries. */
export type ConversationItem =
  | { readonly kind: 'user'; readonly content: unknown }
  /** The start of one of the model's messages. */
  | { readonly kind: 'model' }
  | { readonly kind: 'call'; readonly call: WireCall }
  | {
      readonly kind: 'result';
      readonly id: string | undefined;
      readonly name?: string;
      readonly content: unknown;
      readonly failed?: boolean;
      /** The call goes on, and a later result ends it. */
      readonly isPartial?: boolean;
    };

export interface Asked {
  readonly model: string;
  readonly streams: boolean;
  readonly maxOutputTokens?: number;
  readonly serviceTier?: string;
  /** Fields that the request lacks and the provider must be sent. */
  readonly additions?: Json;
  /** Set by an API that keeps conversations, if this request belongs to one. */
  readonly conversation?: string;
  /** The provider keeps its answer, so that a later request may refer to it. */
  readonly isStored?: boolean;
}

/** What the model is told of one of its calls that did not run. */
export interface RefusedCall {
  readonly id: string;
  readonly text: string;
}

/** One whole answer of the model's. `release` and `refuse` give all that the client has not yet been sent. */
export interface Answer {
  readonly calls: readonly WireCall[];
  /** With the calls under these ids. */
  release(ids: readonly string[]): string;
  /** With no call, and the notice as text. */
  refuse(notice: string, refusals: readonly RefusedCall[]): string;
  /** The answer and the results of its refused calls, as entries of a conversation. */
  turns(refusals: readonly RefusedCall[]): Json[];
  /** The request that tells the model why none of its calls ran. */
  followUp(request: Json, refusals: readonly RefusedCall[]): Json;
}

/** What the provider has said of an answer so far. */
export interface Report {
  readonly model?: unknown;
  readonly usage?: unknown;
  readonly service_tier?: unknown;
}

/** Passes one streamed answer on, but for its calls. */
export interface Relay {
  /** Whether the provider has marked the end of its answer. */
  readonly isOver: boolean;
  /** Returns what may go to the client at once. */
  push(event: SseEvent): string;
  /** Throws unless the answer is whole. */
  end(): Answer;
  report(): Report;
  /** A relay for the model's next attempt, which carries on in the same message of the client's. */
  next(): Relay;
}

export interface AnswerContext {
  readonly request: Asked;
  readonly continuations: Continuations;
}

/** All that the pipeline needs to know of one model API. */
export interface Api {
  readonly name: Trace['api'];
  /** Throws if the request asks for something that cannot be governed. `path` is the route, below the base URL. */
  read(request: Json, path: string): Asked;
  conversation(request: Json): ConversationItem[];
  /** Absent if its requests hold no conversation. */
  readonly transcript?: Transcript;
  /** The tools on offer, each with a `name`. */
  tools(request: Json): Json[];
  /** The request with a last message for the model, in the user's place. */
  withNotice?(request: Json, text: string): Json;
  /** Mends, in place, references to what the provider keeps. Says whether it changed anything. */
  mend?(request: Json, continuations: Continuations): boolean;
  whole(body: Json, context: AnswerContext): Answer & Report;
  stream?(context: AnswerContext): Relay;
  readonly errors: ErrorShape;
}

export interface ErrorShape {
  body(refusal: Refusal): Json;
  frame(refusal: Refusal): string;
  /** Whether every client of the API skips SSE comments. */
  readonly takesComments: boolean;
}
