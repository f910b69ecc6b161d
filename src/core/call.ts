import type { Observable } from 'rxjs';
import type { Tokens } from '../journal/activity-events.js';
import {
  callKey,
  type Finished,
  NO_SESSION,
  type TrueForgeCall,
  type Source,
  type Verdict,
} from '../journal/events.js';
import { isObject } from '../policy/call.js';
import { footprintOf } from '../policy/footprint.js';
import type { Footprint } from '../policy/history.js';
import type { Judgement, ProposedCall } from '../policy/judgement.js';
import type { Policy } from '../policy/policy.js';
import type { Analysis } from './analysis/types.js';

/** What would really run. If that cannot be told, `fault` says why and `input` holds what there was. */
export interface Target {
  readonly server: string | null;
  readonly tool: string;
  readonly input: unknown;
  readonly fault?: string;
}

/** A tool call, whichever adapter it came through. */
export interface ToolCall extends Target {
  readonly id: string;
  /** Models reuse call ids, so a call is named by its message as well. */
  readonly messageId: string;
  readonly turnId: string;
  readonly threadId: string;
  readonly proposedAt: number;
  /** A second name that rules may know the tool by. */
  readonly alias?: string;
  /** The full path of the folder that relative paths start from. */
  readonly project?: string | undefined;
  /** Names that the tool's own may stand for, shortest first. The strictest verdict under any of them applies. */
  readonly bareNames?: readonly string[];
  /** What its message took. Only the last call of a message has it. */
  readonly tokens?: Tokens;
  /** Its message also asks a person a question. */
  readonly besideQuestion?: true;
  /** Why nobody can be asked about it. A rule that would hold it then denies it. */
  readonly cannotWait?: string;
  /** Its verdict may have reached the agent, so an allow can no longer be taken back. */
  readonly answered?: boolean;
  /** Once allowed, it must still wait for the chat user's word. */
  readonly needsConfirmation?: boolean;
  /** What the rules say must be left out of its record. The governor sets it. */
  readonly neverStore?: readonly string[];
  /** The adapter's own reason to deny it. */
  readonly objection?: Objection;
  /** Present if its arguments have secrets that the model knew only by their placeholders. */
  readonly restored?: Restored;
  /** At the MCP gateway, present if the caller is a TrueForge session and its call is known. */
  readonly trueforgeCall?: TrueForgeCall;
  /** The governor sets it on a large call, once another thread has read the arguments. */
  readonly analysis?: Analysis | undefined;
}

export interface Restored {
  /** The call without them, which is what is recorded. */
  readonly masked: Target;
  readonly values: readonly string[];
  /** The hosts and MCP servers that all of them came from. Sending one anywhere else is a leak. */
  readonly origins: readonly string[];
  readonly toolArguments: Policy['toolArguments'] | undefined;
}

/** Whose calls they are. */
export interface Caller {
  readonly source: Source;
  /** `NO_SESSION` if the caller names none. */
  readonly sessionId: string;
  readonly agent: string | null;
  readonly harness: string;
  readonly member?: string;
  readonly workspace?: string;
  /** Who the agent works for, as rules see it. Either is absent where it is not known. */
  readonly user?: string;
  readonly groups?: readonly string[];
  /** The model proxy's request. */
  readonly traceId?: string;
  /** The W3C header that places the caller in a distributed trace of its own. */
  readonly traceparent?: string;
}

/** An adapter's own reason to deny calls. */
export type Objection = Required<Pick<Judgement, 'code' | 'reason'>> & Pick<Judgement, 'rule_id'>;

/** The calls that a model made together. */
export interface Batch {
  readonly calls: readonly ToolCall[];
  /**
   * How the adapter passes verdicts on. `each` goes alone. `together` they go in one answer, which a denial makes
   * urgent: nothing beside it can wait any longer. Under `all-or-none` a denial also keeps the others from running.
   */
  readonly release: 'each' | 'together' | 'all-or-none';
  /** The answer needs something more from a person, such as the reply to a question. */
  readonly waitsForPerson?: boolean;
  /** In place of the governor's own. */
  readonly holdTimeoutMs?: number;
  /** For a caller that names no session: the calls before these, which limits by session then count. */
  readonly conversation?: (() => readonly ToolCall[]) | undefined;
  /** Asked before the rules, and again before each allow. */
  readonly objection?: () => Objection | undefined;
  /** Emits, also to a late subscriber, once nobody waits for the calls any more. */
  readonly interrupted?: Observable<Objection>;
  /**
   * For a client that cannot wait for as long as a hold lasts. It makes the holds repeatable: once it emits, `awaitHolds`
   * completes and leaves them open, and the same call from the same caller joins them. `interrupted` still ends them.
   */
  readonly stopWaiting?: Observable<unknown>;
}

export interface Outcome extends Pick<Finished, 'ran' | 'ok' | 'injection'> {
  readonly at: number;
  /** Someone allowed it without asking the bridge. */
  readonly approved?: true;
}

export const keyOf = ({ messageId, id }: Pick<ToolCall, 'messageId' | 'id'>): string =>
  callKey({ source_event_id: messageId, tool_call_id: id });

export type CallPlace = Pick<Verdict, 'source' | 'session_id' | 'turn_id' | 'source_event_id' | 'tool_call_id'>;

export const placeOf = ({ id, messageId, turnId }: ToolCall, { source, sessionId }: Caller): CallPlace => ({
  source,
  session_id: sessionId,
  turn_id: turnId,
  source_event_id: messageId,
  tool_call_id: id,
});

/** The call as rules and the hook gate see it. */
export const proposed = (
  { server, tool, alias, input, project, fault, proposedAt }: ToolCall,
  { sessionId, agent, harness, user, groups }: Caller,
  now?: number,
): ProposedCall => ({
  sessionId: sessionId === NO_SESSION ? null : sessionId,
  agent,
  harness,
  server,
  tool,
  alias,
  input,
  project,
  fault,
  proposedAt,
  now,
  user,
  groups,
});

export function footprintOfCall(
  {
    server,
    tool,
    input,
    bareNames,
    alias = bareNames?.[0],
    analysis,
  }: Target & Pick<ToolCall, 'alias' | 'bareNames' | 'analysis'>,
  toolArguments?: Policy['toolArguments'],
): Footprint {
  if (analysis) return { server, tool, alias, actions: analysis.recorded.actions, writes: analysis.recorded.writes };
  return footprintOf({ server, tool, alias, input: isObject(input) ? input : {} }, toolArguments);
}
