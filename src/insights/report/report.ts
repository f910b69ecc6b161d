import type { IncidentType, Severity } from '../findings/finding.js';
import type { DecisionCounts } from './counting.js';

export const DEFAULT_PERIOD_MS = 7 * 86_400_000;

export interface Spend {
  /** The member or the model. Null for a key with no member, and for a request that reached no model. */
  readonly name: string | null;
  readonly requests: number;
  readonly input_tokens: number;
  readonly output_tokens: number;
  /** Of the requests whose price is known. Null where a zero would hide that nothing is known. */
  readonly cost_usd: number | null;
  readonly unpriced_requests: number;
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

/** What happened in a period. Lists begin with the largest, the most severe or the least trusted. */
export interface Report {
  readonly since: string;
  readonly until: string;
  readonly decisions: DecisionCounts;
  /** Calls that ran with no verdict. */
  readonly observed: number;
  readonly step_ms: number;
  /** Oldest first, with no gaps. Its sums are of known costs. */
  readonly timeline: readonly (DecisionCounts & { at: string; cost_usd: number; wasted_usd: number })[];
  readonly rules: readonly { rule_id: string; deny: number; hold: number; warn: number; shadow: number }[];
  readonly incidents: readonly IncidentCount[];
  /** As they stand now. */
  readonly trust: readonly { member: string; score: number }[];
  readonly spend: { total: Spend; by_member: readonly Spend[]; by_model: readonly Spend[] };
  readonly tokens: readonly AgentTokens[];
}
