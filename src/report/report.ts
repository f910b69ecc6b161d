import type { Decision } from '../gate/judgement.js';

export interface Spend {
  /** The member or the model. Null for requests whose key has no member. */
  readonly name: string | null;
  readonly requests: number;
  readonly input_tokens: number;
  readonly output_tokens: number;
  /** Of the requests whose price is known. */
  readonly cost_usd: number;
  readonly unpriced_requests: number;
  readonly wasted_requests: number;
  readonly wasted_usd: number;
}

/** What happened in a period. Lists are sorted with the largest, or the least trusted, first. */
export interface Report {
  readonly since: string;
  readonly until: string;
  readonly decisions: Record<Decision, number>;
  /** Calls that ran with no verdict. */
  readonly observed: number;
  readonly step_ms: number;
  /** Oldest first, with no gaps. */
  readonly timeline: readonly (Record<Decision, number> & { at: string; cost_usd: number; wasted_usd: number })[];
  readonly rules: readonly { rule_id: string; deny: number; hold: number; warn: number; shadow: number }[];
  readonly incidents: readonly { type: string; severity: string; agent: string | null; count: number; open: number }[];
  /** As they stand now. */
  readonly trust: readonly { member: string; score: number }[];
  readonly spend: { total: Spend; by_member: readonly Spend[]; by_model: readonly Spend[] };
}
