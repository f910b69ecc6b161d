import type { Observable } from 'rxjs';
import type { Objection, Outcome, ToolCall } from '../../../core/call.js';
import type { Gatekeeper } from '../../../core/gatekeeper.js';
import type { AgentIdentity } from '../../../core/keys/agent-access.js';

/** Who is asking which server. */
export interface Origin {
  /** The id that the gateway gave the client. The stateless revision has none. */
  readonly sessionId: string | undefined;
  /** From `x-session-id`. */
  readonly namedSession?: string | undefined;
  readonly identity: AgentIdentity;
  readonly server: string;
  readonly traceparent?: string | undefined;
}

/** A `tools/call`, as it would reach the server. */
export interface McpCall extends Origin, Pick<ToolCall, 'tool' | 'input' | 'objection' | 'restored'> {
  /** The arguments as the client sent them, with placeholders for any secrets. */
  readonly sentInput: unknown;
}

export interface Waiting {
  /** Emits, also to a late subscriber, when the client can wait no longer. Its hold stays open. */
  readonly stopWaiting: Observable<unknown>;
  /** Emits, also to a late subscriber, when the client has called it off. Its hold ends. */
  readonly interrupted: Observable<Objection>;
  /** Asked before each allow. */
  readonly objection: () => Objection | undefined;
}

/** A recorded allow. */
export interface Permit {
  /** For a call that takes several requests: why it may not go on, if a halt or a newer rule has come. */
  refusal(): Promise<string | undefined>;
  /** Called once. `text` is what a model can read of the result, which is searched for planted instructions. */
  report(outcome: Outcome, text?: string): void;
}

export type Decision = { readonly permit: Permit; readonly refusal?: undefined } | { readonly refusal: string };

/** The governor of this process, or of the service that it is connected to. */
export interface Decider {
  readonly toolArguments?: Gatekeeper['toolArguments'];
  decide(call: McpCall, waiting: Waiting): Promise<Decision>;
  /** True if every call of the tool by this caller is denied, whatever its arguments. */
  isAlwaysDenied(origin: Origin, tool: string): boolean;
}
