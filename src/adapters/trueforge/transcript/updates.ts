import type { Target, ToolCall } from '../../../core/call.js';
import type { Tokens } from '../../../journal/activity-events.js';
import type { AnswerItem, WireToolCall } from '../api/wire.js';

export type Contract = 'new-turn' | 'same-turn';

/** A call as its message stores it. `wire` is missing if a request names a message or call that is not there. */
export interface StoredCall extends Omit<ToolCall, keyof Target> {
  readonly wire?: WireToolCall;
}

/** Something that is no call, and that findings rest on. */
export interface Activity {
  readonly kind: 'activity';
  readonly turnId: string;
  readonly threadId: string;
  readonly eventId: string;
  readonly at: number;
  readonly what:
    | { readonly event: 'thread'; readonly status: 'started' | 'ended'; readonly parent_thread_id?: string }
    | { readonly event: 'usage'; readonly tokens: Tokens }
    | { readonly event: 'prompt'; readonly content: unknown };
}

export interface WaitingCall<Call> {
  readonly call: Call;
  /** `resume` is a call that no request lists: it runs, unasked, once the others of its message are answered. */
  readonly waitsFor: 'approval' | 'reply' | 'resume';
  /** The event that asked for an answer, as a model may use one call id many times in a turn. */
  readonly requestId: string;
  readonly since: number;
  /** To a question: what the user has replied. */
  readonly reply?: AnswerItem;
}

/** All that waits in a session's newest turn. */
export interface Pause<Call> {
  readonly kind: 'pause';
  /** Absent from a pause that is taken early. */
  readonly contract?: Contract;
  readonly turnId: string;
  /** No thread can move. Under `same-turn` a sub-agent may ask while others still work. */
  readonly resting: boolean;
  /** The turn also waits for something that only a person can give, such as a sign-in. */
  readonly needsPerson: boolean;
  /** Its clients come through a gateway. None can approve a refused call by hand, so a refusal need not cut the user short. */
  readonly guarded?: boolean;
  readonly waiting: readonly WaitingCall<Call>[];
}

export interface Oddity {
  readonly kind: 'oddity';
  readonly turnId: string;
  readonly type: 'UNKNOWN_PAUSE_SHAPE' | 'APPROVAL_POLICY_SET' | 'TURN_ENDED_WITH_OPEN_CALLS';
  readonly message: string;
}

/** What a session's events mean to a gate. `Call` is a `StoredCall` until it is resolved. */
export type SessionUpdate<Call> =
  | Pause<Call>
  | Oddity
  | Activity
  | { readonly kind: 'answer'; readonly call: Call; readonly allowed: boolean; readonly at: number }
  /** It is `approved` if an answer to this very call allowed it. */
  | {
      readonly kind: 'result';
      readonly call: Call;
      readonly content: unknown;
      readonly at: number;
      readonly approved?: true;
      /** The turn in which a second answer to its pause ran it. */
      readonly repeatedIn?: string;
    }
  /** A turn answers the pause of another. `besides` is a turn that is known to answer it too. */
  | { readonly kind: 'resumed'; readonly turnId: string; readonly previousTurnId: string; readonly besides?: string }
  /** Ends a reading. A call that is not `alive` by now can no longer run or report. */
  | {
      readonly kind: 'caught-up';
      readonly isDeleted: boolean;
      readonly alive: (messageId: string, callId: string) => boolean;
    };

export function callsIn<Call>(step: SessionUpdate<Call>): Call[] {
  if (step.kind === 'pause') return step.waiting.map(({ call }) => call);
  return 'call' in step ? [step.call] : [];
}
