/**
 * `blind`: calls can run that no rule sees. `unchecked`: the audit could not tell, which is never taken for clean.
 * `note`: worth knowing, but harmless or judged by the proxy or the MCP gateway.
 */
export type Severity = 'blind' | 'unchecked' | 'note';

export const GAP_KINDS = [
  'unpaused_tool',
  'built_in',
  'sandbox',
  'allow_session',
  'hidden_sessions',
  'direct_provider',
  'direct_server',
  'unreadable',
] as const;

/** One way past the daemon, or one thing that could not be read. */
export interface Gap {
  readonly kind: (typeof GAP_KINDS)[number];
  readonly severity: Severity;
  /** The `name` of one of the audit's agents. Absent when the gap is the whole server's. */
  readonly agent?: string;
  readonly session_id?: string;
  readonly server?: string;
  readonly tool?: string;
  readonly provider?: string;
  readonly reason: string;
  /** What would close it. */
  readonly fix?: string;
}

export interface AuditedAgent {
  /** Unique. Sessions whose inline agents are alike share one, `inline:` and the newest one's id. */
  readonly name: string;
  /** Present for an inline agent. */
  readonly session_ids?: readonly string[];
  readonly model: string;
  /** Whether its model's provider goes through the proxy. */
  readonly proxied: boolean;
}

/** The result of an audit, and the reply of `GET /api/coverage`. */
export interface Coverage {
  /** Null until the daemon's first audit has finished. */
  readonly checked_at: string | null;
  /** The audit was made, and found only notes. */
  readonly ok: boolean;
  readonly agents: readonly AuditedAgent[];
  readonly gaps: readonly Gap[];
}
