import type { ListedHold } from '../../core/holds/controls.js';
import type { Halt, HoldApproval } from '../../journal/control-events.js';
import type { JournalEvent, Verdict } from '../../journal/events.js';
import type { RuleInfo } from '../../policy/policy.js';
import type { DecisionCounts } from '../../insights/report/counting.js';

export interface Me {
  readonly name: string;
  readonly mayApprove: boolean;
  readonly isAdmin: boolean;
  /** Absent for the token. */
  readonly person?: string;
  readonly groups?: readonly string[];
}

export type LogItem = JournalEvent & { readonly seq: number };

/** The matches from `seq` back to `next`, or to the start if there is no `next`. */
export interface LogCount {
  readonly count: number;
  readonly seq: number;
  readonly next?: number;
}

export interface Stats {
  readonly step_ms: number;
  /** Oldest first, with no gaps. `at` is the ISO time at which a step starts. */
  readonly data: readonly (DecisionCounts & { readonly at: string })[];
  /** The last journal entry that is counted. */
  readonly seq: number;
}

export interface Rules {
  /** Rules that share an id share their hits. */
  readonly data: readonly (RuleInfo & { readonly hits: number; readonly last_hit_at: string | null })[];
  /** Null until the first rules have loaded. */
  readonly policy_hash: string | null;
}

/** How many holds the inbox lists. */
export const INBOX_SIZE = 200;

export interface Inbox {
  /** How many holds can still be decided. */
  readonly total: number;
  /** Only those past the query's `after` come with their verdict. */
  readonly oldest: readonly {
    readonly seq: number;
    readonly verdict?: Verdict;
    readonly approvals?: readonly HoldApproval[];
  }[];
  /** The hold that the query's `id` names, if it waits and is not among the oldest. */
  readonly named?: ListedHold;
  readonly halts: readonly Halt[];
}

/** The verdict stream is never silent for longer. */
export const HEARTBEAT_MS = 15_000;

/** Names the entry that a stream starts after, for clients whose parser hides an id that comes with no data. */
export const START_HEADER = 'bridge-after';
