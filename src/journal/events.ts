import type { Judgement } from '../gate/judgement.js';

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

/** A call as the journal keeps it: masked, with the hash of what it really was. */
export interface RecordedCall extends SessionEvent, CallIdentity {
  readonly agent: string | null;
  readonly server: string | null;
  readonly tool: string;
  readonly input: unknown;
  readonly input_hash: string;
  /** Present when masking or cutting made `input` differ from what the gate saw. */
  readonly masked?: true;
  readonly actions: readonly string[];
  readonly writes: boolean;
  readonly proposed_at: string;
  readonly harnessType: string;
}

/** A call has one verdict, or two when the first is `hold`: the second settles it, and has the same `hold_id`. */
export interface Verdict extends RecordedCall, Judgement {
  readonly event: 'verdict';
  readonly hold_id?: string;
  /** Present on a verdict that settles a hold. */
  readonly settled_by?: 'person' | 'timeout' | 'bridge';
}

export interface CallResult {
  readonly ok: boolean;
  readonly finished_at: string;
}

/** A call that ran without a verdict from the bridge. */
export interface Observed extends RecordedCall, CallResult {
  readonly event: 'observed';
}

/** An allowed call is over. `ran` is false if a person refused it, and null if its session moved on with no result. */
export interface Finished extends SessionEvent, CallIdentity, CallResult {
  readonly event: 'finished';
  readonly ran: boolean | null;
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
  readonly message: string;
}

export type JournalEvent = Verdict | Observed | Finished | Intent | Delivery | Alert;

export const callKey = (call: Omit<CallIdentity, 'thread_id'>): string =>
  `${call.source_event_id}/${call.tool_call_id}`;
