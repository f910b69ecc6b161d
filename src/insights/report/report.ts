import type { IncidentType, Severity } from '../findings/finding.js';
import type { Checkpoint } from '../../journal/signing/events.js';
import type { Source } from '../../journal/events.js';
import type { AuditKind } from './audit/kinds.js';
import type { DecisionCounts } from './counting.js';

export const DEFAULT_PERIOD_MS = 7 * 86_400_000;

export interface Period {
  readonly since: Date;
  readonly until: Date;
}

export interface Spend {
  /** The member or the model. Null for a key with no member, and in the total. */
  readonly name: string | null;
  readonly requests: number;
  readonly input_tokens: number;
  readonly output_tokens: number;
  /** Of the requests whose price is known. Null where a zero would hide that nothing is known. */
  readonly cost_usd: number | null;
  /** The part of the cost that is an estimate, as the usage never came or the price is not exact. */
  readonly estimated_usd: number;
  readonly unpriced_requests: number;
  /** Their tokens are unknown, and so in no count. */
  readonly unmetered_requests: number;
  /** Refused before any provider saw them. They belong to no model. */
  readonly unsent_requests: number;
  readonly wasted_requests: number;
  readonly wasted_tokens: number;
  /** The same. */
  readonly wasted_usd: number | null;
}

/** What TrueForge says that its sessions used, through the proxy or not. It names no model, so there is no cost. */
export interface AgentTokens {
  readonly agent: string | null;
  readonly member: string | null;
  readonly input_tokens: number;
  readonly output_tokens: number;
}

export interface IncidentCount {
  readonly type: IncidentType;
  readonly severity: Severity;
  readonly agent: string | null;
  readonly count: number;
  readonly open: number;
  /** This also covers sessions that bypass the proxy, and so have no spend. */
  readonly wasted_tokens: number;
}

/** What every reply about a period says of it. */
export interface OfPeriod {
  readonly since: string;
  readonly until: string;
  /** Present if the period begins before this time, up to which the entries are archived and in no figure. */
  readonly archived_until?: string;
}

export interface Timeline {
  readonly step_ms: number;
  /** Oldest first, with no gaps. Its sums are of known costs. */
  readonly timeline: readonly (DecisionCounts & { at: string; cost_usd: number; wasted_usd: number })[];
}

export interface SpendReport extends OfPeriod, Timeline {
  readonly spend: { total: Spend; by_member: readonly Spend[]; by_model: readonly Spend[] };
}

/** One agent's use of one tool. An agent with no name goes by its key's member. */
export interface ToolUse {
  readonly agent: string | null;
  readonly member: string | null;
  readonly server: string | null;
  readonly tool: string;
  /** How many of the calls each adapter judged. */
  readonly judged: Partial<Record<Source, number>>;
  /** Calls that ran with no adapter's verdict. */
  readonly unjudged: number;
}

export interface ToolsReport extends OfPeriod {
  readonly tools: readonly ToolUse[];
  /** False if there were more tools than are listed. */
  readonly complete: boolean;
}

export interface CoveringCheckpoint extends Omit<Checkpoint, 'event'> {
  /** Its signature is that key's, and the journal's entry of that number has that hash. */
  readonly valid: boolean;
}

/** What happened in a period. Lists begin with the largest, the most severe or the least trusted. */
export interface Report extends SpendReport {
  readonly generated_at: string;
  /** The first that vouches for all of the period's entries. Null if none does. */
  readonly checkpoint: CoveringCheckpoint | null;
  /** Entries that still count, but whose text has been erased. */
  readonly erased: number;
  /** How many records of each kind the audit trail has. */
  readonly audit_counts: Record<AuditKind, number>;
  readonly decisions: DecisionCounts;
  /** Calls that ran with no verdict. */
  readonly observed: number;
  readonly rules: readonly { rule_id: string; deny: number; hold: number; warn: number; shadow: number }[];
  readonly incidents: readonly IncidentCount[];
  /** As they stand now. */
  readonly trust: readonly { member: string; score: number }[];
  readonly tokens: readonly AgentTokens[];
}
