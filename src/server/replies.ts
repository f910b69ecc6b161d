import type { JournalEvent } from '../journal/events.js';
import type { RuleInfo } from '../policy/policy.js';
import type { Tally } from '../report/counting.js';

export interface Me {
  readonly name: string;
  readonly mayApprove: boolean;
}

export type LogItem = JournalEvent & { readonly seq: number };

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

/** The verdict stream is never silent for longer. */
export const HEARTBEAT_MS = 15_000;

/** Names the entry that a stream starts after, for clients whose parser hides an id that comes with no data. */
export const START_HEADER = 'bridge-after';
