import type { Decision } from '../gate/judgement.js';
import type { JournalEvent } from '../journal/events.js';
import type { RuleInfo } from '../policy/policy.js';

export interface Me {
  readonly name: string;
  readonly mayApprove: boolean;
}

export type LogItem = JournalEvent & { readonly seq: number };

export type Tally = Record<Decision, number>;

export interface Stats {
  readonly step_ms: number;
  /** Oldest first, with no gaps. `at` is the ISO time at which a step starts. */
  readonly data: readonly (Tally & { readonly at: string })[];
  /** The last journal entry that is counted. */
  readonly seq: number;
}

export interface Rules {
  /** Rules that share an id share their hits. */
  readonly data: readonly (RuleInfo & { readonly hits: number; readonly last_hit_at: string | null })[];
  /** Null until the first rules have loaded. */
  readonly policy_hash: string | null;
}
