export const ANOMALY_TYPES = [
  'TOOL_ABUSE',
  'TOKEN_WASTE',
  'LOOP_DETECTED',
  'UNAUTHORIZED_TOOL',
  'DATA_EXFILTRATION',
  'PROMPT_INJECTION',
  'HALLUCINATION',
  'SCOPE_VIOLATION',
  'BUDGET_BREACH',
  'SPAWN_BUDGET_BREACH',
  'WORKFLOW_BUDGET_BREACH',
  'WORKFLOW_GOAL_DRIFT',
] as const;

/** These are nobody's fault, and move no trust score. */
export const SYSTEM_TYPES = ['SYSTEM_ANOMALY', 'WASM_RULE_REFUSED', 'TOOL_CHANGED'] as const;

export const INCIDENT_TYPES = [...ANOMALY_TYPES, ...SYSTEM_TYPES] as const;

/** Least severe first. */
export const SEVERITIES = ['LOW', 'MEDIUM', 'HIGH', 'CRITICAL'] as const;

export type AnomalyType = (typeof ANOMALY_TYPES)[number];
export type IncidentType = (typeof INCIDENT_TYPES)[number];
export type Severity = (typeof SEVERITIES)[number];

/** A journal entry that a finding rests on. */
export interface Evidence {
  readonly seq: number;
  readonly tool_call_id?: string;
}

/** Tokens that bought nothing. The cost is null if the request's is unknown. */
export interface Waste {
  readonly tokens: number;
  readonly usd: number | null;
}

/** What a detector says of an episode. */
export interface Detection {
  readonly severity: Severity;
  /** From 0 to 1. A measurement has 1. */
  readonly confidence: number;
  readonly basis: 'measurement' | 'heuristic';
  /** It may quote a tool's name or a rule's reason, so show it as text. */
  readonly description: string;
  /** Oldest first. */
  readonly evidence: readonly Evidence[];
  /** The tool, dependency or file that it is about. */
  readonly subject?: string;
  readonly waste?: Waste;
}

export interface Finding extends Detection {
  readonly event: 'finding';
  /** The same live, rebuilt and in replay. It is also the incident's id. */
  readonly finding_id: string;
  readonly type: IncidentType;
  /** The time and place of the entry that raised it. */
  readonly at: string;
  readonly seq: number;
  readonly session_id: string | null;
  readonly trace_id: string | null;
  readonly workspace: string | null;
  readonly member: string | null;
  readonly agent: string | null;
}
