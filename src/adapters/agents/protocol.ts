// What crosses the wire. It has only types and constants, so that the client loads nothing else.

export const DECIDE_PATH = '/api/decide';
export const PREVIEW_PATH = '/api/preview';
export const OUTCOME_PATH = '/api/outcome';

/** The longest that one request waits for a hold. */
export const MAX_WAIT_MS = 300_000;

export const AGENT_SOURCES = ['api', 'hook', 'library', 'mcp'] as const;

export type AgentSource = (typeof AGENT_SOURCES)[number];

/** Whose call it is, as the caller tells it. What its key fixes comes first. */
export interface CallOrigin {
  readonly session_id?: string | undefined;
  readonly agent?: string | undefined;
  readonly user?: string | undefined;
  readonly groups?: readonly string[] | undefined;
  /** The agent's framework, for `allow_harnesses`. */
  readonly harness?: string | undefined;
  /** By default `api`. */
  readonly source?: AgentSource | undefined;
}

export interface DecideRequest extends CallOrigin {
  /** With no `server`, `mcp__ops__shell` is the tool `shell` of the server `ops`. */
  readonly tool: string;
  readonly input: unknown;
  readonly server?: string | undefined;
  /** With the same arguments, it names the same call. */
  readonly call_id?: string | undefined;
  readonly wait_ms?: number | undefined;
  /** A second name that rules may know the tool by. */
  readonly alias?: string | undefined;
  /** The full path of the agent's project. `scope_paths` then knows a full path inside it by its short form too. */
  readonly project?: string | undefined;
  /** When the model proposed the call, as an ISO time. By default, now. */
  readonly proposed_at?: string | undefined;
  /** Why the caller could not read the call. It is then denied, and recorded. */
  readonly fault?: string | undefined;
}

export interface DecideReply {
  readonly decision: 'allow' | 'deny' | 'hold';
  readonly code: string;
  readonly call_id: string;
  readonly rule_id?: string | undefined;
  readonly reason?: string | undefined;
  /** What to tell the model, unless the call is allowed. */
  readonly message?: string | undefined;
  readonly hold_id?: string | undefined;
  readonly expires_at?: string | undefined;
  readonly settled_by?: 'person' | 'timeout' | 'bridge' | undefined;
  readonly incident_id?: string | undefined;
  readonly warnings?: readonly { readonly rule_id: string; readonly reason: string }[] | undefined;
  readonly policy_hash: string;
}

/** What a halt and the rules say of a call now. It is not recorded, and lets nothing run. */
export interface PreviewReply {
  readonly would: DecideReply['decision'];
}

/** It names its call by `call_id`, by `tool` and `input`, or by both. Of several that fit, the oldest is meant. */
export interface OutcomeRequest
  extends CallOrigin, Partial<Pick<DecideRequest, 'tool' | 'input' | 'server' | 'call_id'>> {
  /** False if the call was allowed and will never run, so that it does not count. */
  readonly ran?: boolean | undefined;
  /** Whether it succeeded. By default that is read from `result`. */
  readonly ok?: boolean | undefined;
  /** What the tool returned. It is searched for planted instructions, and is never stored. */
  readonly result?: unknown;
  /** An ISO time, by the same clock as `proposed_at`. By default, now. */
  readonly finished_at?: string | undefined;
}

export interface OutcomeReply {
  /** False if no allowed call was waiting for this outcome, as when it has been reported already. */
  readonly recorded: boolean;
}
