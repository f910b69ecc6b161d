import type { Judgement } from '../policy/judgement.js';
import type { ActivityEvent, Tokens } from './activity-events.js';
import type { Actor, ControlEvent } from './control-events.js';
import type { GatewayEvent } from './gateway-events.js';
import type { KeyEvent } from './key-events.js';
import type { PinEvent } from './pin-events.js';
import type { ProxyEvent } from './proxy-events.js';
import type { RetentionEvent } from './retention-events.js';
import type { RuleEvent } from './rule-events.js';
import type { SigningEvent } from './signing/events.js';

/** The session of a proxied request that names none. */
export const NO_SESSION = 'unknown';

interface SessionEvent {
  /** When the bridge recorded it, as an ISO time. */
  readonly at: string;
  readonly session_id: string;
  readonly turn_id: string;
}

/** Models reuse call ids, so a call is named by its message as well. */
export interface CallIdentity {
  readonly thread_id: string;
  readonly source_event_id: string;
  readonly tool_call_id: string;
}

/** The adapter that a call came through. */
export type Source = 'gateway' | 'watcher' | 'proxy' | 'mcp' | 'api' | 'hook' | 'library' | 'replay';

/** The call in a TrueForge session that a request to the MCP gateway carries out. */
export type TrueForgeCall = Omit<CallIdentity, 'thread_id'>;

/** A call as another adapter has recorded it, and what that adapter decided. */
export interface PairedCall
  extends Omit<CallIdentity, 'thread_id'>, Omit<SessionEvent, 'at'>, Pick<Judgement, 'decision'> {
  readonly source: Source;
  /** When that adapter decided. */
  readonly at?: string;
}

/** A call as the journal keeps it: masked, with the hash of what it really was. */
export interface RecordedCall extends SessionEvent, CallIdentity {
  readonly source: Source;
  readonly agent: string | null;
  readonly server: string | null;
  readonly tool: string;
  readonly input: unknown;
  readonly input_hash: string;
  /** Present when masking or cutting made `input` differ from what the gate saw. */
  readonly masked?: true;
  /** Present when `input_hash` cannot be made without the service's token, so that it gives no masked secret away. */
  readonly keyed_hash?: true;
  readonly actions: readonly string[];
  readonly writes: boolean;
  readonly proposed_at: string;
  readonly harnessType: string;
  /** Whose session it is, where that is known. */
  readonly member?: string;
  readonly workspace?: string;
  /** The person for whom the agent works. */
  readonly user?: string;
  /** What rules saw as `groups`. */
  readonly groups?: readonly string[];
  /** The folder that relative paths started from, if the caller named it. */
  readonly project?: string;
  /** Even if it is allowed, it runs only once the chat user has confirmed it. */
  readonly needs_confirmation?: true;
  /** The request in which the model proxy judged the call. */
  readonly trace_id?: string;
  /** The caller's W3C trace context. */
  readonly traceparent?: string;
  /** What the model's message took. Only the last call of a message has it. */
  readonly tokens?: Tokens;
  /** Its message also asks a question, so a person may have had to answer the whole step in TrueForge. */
  readonly beside_question?: true;
  readonly trueforge_call?: TrueForgeCall;
}

/** What a call adds to one count of a `max_sum` or `max_calls`. */
export interface Charge {
  readonly limit: string;
  /** A keyed hash of the `per` value, or of the session. */
  readonly per: string;
  /** A decimal. */
  readonly amount: string;
  readonly window_ms?: number;
  readonly by_session?: true;
}

/** What is decided about a call. */
export interface Ruling extends Judgement {
  /** On a denial, these are what the call had been charged, and no longer is. */
  readonly charges?: readonly Charge[];
  readonly hold_id?: string;
  /** When a hold that nobody has decided on is denied. Absent in replay, where no hold is ended. */
  readonly expires_at?: string;
  /** The hold outlives its request. Once it is approved, the same call from the same caller passes once. */
  readonly repeatable?: true;
  /** Present on a verdict that settles a hold. */
  readonly settled_by?: 'person' | 'timeout' | 'bridge';
  /** The person, where the bridge knows who it was. */
  readonly approver?: Actor;
  /** Everyone who approved, if the hold had `quorums`. `approver` was the last. */
  readonly approved_by?: readonly Actor[];
  /** Present if another adapter had already judged this call: the proxy's trace, or that adapter's turn. */
  readonly paired_with?: string;
  readonly paired_call?: PairedCall;
}

/**
 * A call's last verdict is the one that stands. A `hold` is followed by the verdict that settles it, with the same
 * `hold_id`, and an allow that has not been sent yet can be followed by a denial, as under a halt.
 */
export interface Verdict extends RecordedCall, Ruling {
  readonly event: 'verdict';
  /** This call repeats the one that was held, and ends the hold in its place. */
  readonly repeat_of?: Pick<RecordedCall, 'turn_id' | 'source_event_id' | 'tool_call_id'>;
  /** It ends a repeatable hold that no request was waiting for, so the agent has not been told. */
  readonly unattended?: true;
  /** On a denial that takes back this adapter's own allow: when that was given. */
  readonly allowed_at?: string;
}

export interface CallResult {
  readonly ok: boolean;
  readonly finished_at: string;
  /** The signs of planted instructions in the result, by name. */
  readonly injection?: readonly string[];
}

/** A call that ran without a verdict from the bridge. */
export interface Observed extends RecordedCall, CallResult {
  readonly event: 'observed';
  /** What the rules would have said, had they been asked in time. */
  readonly judged?: Judgement;
  readonly charges?: readonly Charge[];
  /** A person allowed it in TrueForge before the bridge saw the pause. */
  readonly approved?: true;
  /** Present if another adapter allowed this call, which was then governed after all. */
  readonly paired_with?: string;
  readonly paired_call?: PairedCall;
}

/** An allowed call is over. `ran` is false if a person refused it, and null if its session moved on with no result. */
export interface Finished extends SessionEvent, CallIdentity, CallResult {
  readonly event: 'finished';
  readonly ran: boolean | null;
  /** The call's tool, if there is `injection`, for the finding to name. */
  readonly suspect_tool?: string;
}

/** Committed before an answer is sent. `targets` names what it answers: a turn, or single requests within one. */
export interface Intent extends SessionEvent {
  readonly event: 'intent';
  readonly targets: readonly string[];
}

/** What TrueForge replied to an answer. An intent with no delivery after it has an unknown outcome. */
export interface Delivery extends SessionEvent {
  readonly event: 'delivery';
  readonly targets: readonly string[];
  /** `deferred` means that nothing was applied and that sending again is safe. */
  readonly outcome: 'accepted' | 'deferred' | 'refused';
  readonly detail?: string;
  /** The turn that an accepted answer started, where answers start turns. */
  readonly next_turn_id?: string;
}

export type AlertType =
  | 'STALE_PAUSE'
  | 'UNKNOWN_PAUSE_SHAPE'
  | 'DUPLICATE_ANSWER'
  | 'VERDICT_OVERRIDDEN'
  | 'APPROVAL_POLICY_SET'
  | 'TURN_ENDED_WITH_OPEN_CALLS';

/** Something that a person should know of. It is recorded once for each type and subject. */
export interface Alert extends SessionEvent {
  readonly event: 'alert';
  readonly type: AlertType;
  readonly subject: string;
  /** On `VERDICT_OVERRIDDEN`: the call was to wait for an approver, and not denied. */
  readonly held?: true;
  readonly message: string;
}

export type CallEvent = Verdict | Observed | Finished | Intent | Delivery | Alert;

export type JournalEvent =
  | CallEvent
  | ControlEvent
  | KeyEvent
  | ProxyEvent
  | PinEvent
  | ActivityEvent
  | GatewayEvent
  | RetentionEvent
  | RuleEvent
  | SigningEvent;

export const sessionOf = (event: JournalEvent): string | undefined =>
  'session_id' in event ? event.session_id : undefined;

export const callKey = (call: Omit<CallIdentity, 'thread_id'>): string =>
  `${call.source_event_id}/${call.tool_call_id}`;

/** False for a verdict that only repeats another adapter's, so that a call which both saw is counted once. */
export const isCounted = ({ paired_with, paired_call, decision }: Verdict): boolean =>
  paired_with === undefined || (decision !== 'allow' && decision !== paired_call?.decision);

/** Version 0.1.0 paired a call only with the proxy's, by its trace and its id. */
export function pairedCallOf(
  event: Pick<Verdict, 'session_id' | 'source_event_id' | 'tool_call_id' | 'paired_with' | 'paired_call'>,
): Omit<PairedCall, 'decision'> | undefined {
  const { paired_call, paired_with: turn_id, session_id, source_event_id, tool_call_id } = event;
  if (paired_call ?? turn_id === undefined) return paired_call;
  return { source: 'proxy', session_id, turn_id, source_event_id, tool_call_id };
}

/** Version 0.1.0 stored no `source`. Only its proxy and its watcher recorded calls, and only the proxy had traces. */
export const withSource = (event: JournalEvent): JournalEvent =>
  (event.event === 'verdict' || event.event === 'observed') && event.source === undefined
    ? { ...event, source: event.trace_id === undefined ? 'watcher' : 'proxy' }
    : event;

/** Whether a verdict leaves its call to the chat user's word. A denial that ends a hold still has the hold's mark. */
export const needsUser = ({
  decision,
  needs_confirmation,
}: Pick<Verdict, 'decision' | 'needs_confirmation'>): boolean => decision !== 'deny' && needs_confirmation === true;
