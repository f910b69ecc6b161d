import type { Observable } from 'rxjs';
import type { SessionState } from '../../../../core/sessions/session-state.js';
import type { Verdict } from '../../../../journal/events.js';
import type { TrueForge } from '../../api/client.js';
import type { RawFrame } from '../../api/frames.js';
import type { SessionDetail } from '../../session/agent-servers.js';
import type { UserInput } from '../../session/pause-guard.js';

/** What a driver, or the journal, has to tell those who follow a session. */
export type Signal =
  /** A driver's answer to the pause of `after`, with any `input` of the user's, has started a turn. Subscribe to its frames at once, or miss some. */
  | { readonly kind: 'turn'; readonly after: string; readonly frames: Observable<RawFrame>; readonly input?: UserInput }
  | { readonly kind: 'changed' }
  | { readonly kind: 'failed'; readonly message: string };

/** Judges and answers one session's pauses in a client's name, until the turn is over or the user is needed. */
export interface Driver {
  /** Resolves once it has stopped. */
  readonly done: Promise<object>;
  /** Takes up the turn that the client has just started. With `isFresh`, nothing before that turn bears on it. */
  start(frames: Observable<RawFrame>, isFresh: boolean): void;
  /** Takes up the session as TrueForge has it. Resolves once an answer is accepted, or there is none to send yet. */
  resume(input?: UserInput | 'cancel'): Promise<void>;
}

/** The drivers of this process. A session has at most one among all replicas, which its claim names. */
export interface Drivers {
  /** Takes the session over from whoever has it. Call `start` or `resume` on the result, or it stays claimed. */
  take(trueforge: TrueForge, session: SessionDetail, traceparent?: string): Promise<Driver>;
  /** Takes it only if nobody has it. */
  ensure(trueforge: TrueForge, sessionId: string): Promise<void>;
  /** Whether a driver here is at work on it, and will signal when it is done. */
  isBusy(sessionId: string): boolean;
  wake(sessionId: string): void;
  signals(sessionId: string): Observable<Signal>;
  /** Whether an approver can still decide on a hold. */
  isUndecided(hold: Verdict): boolean;
  /** What the journal says of it now. */
  stateOf(sessionId: string): Promise<SessionState>;
  /** Emits when this process can drive no longer. */
  readonly ended: Observable<string>;
}
