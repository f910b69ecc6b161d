import type { ListedHold } from '../../core/holds/controls.js';
import type { Halt, HoldApproval } from '../../journal/control-events.js';
import type { JournalEvent, Verdict } from '../../journal/events.js';
import type { RuleInfo } from '../../policy/policy.js';
import type { RuleProblem } from '../../policy/reading/problem.js';
import type { DecisionCounts } from '../../insights/report/counting.js';
import type { SessionSummary } from '../../insights/sessions.js';
import type { ToolName } from '../../insights/tool-names.js';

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

export interface RuleItem extends Omit<RuleInfo, 'scope' | 'standIn'> {
  /** It applies only to these agents, and only when this condition holds. */
  readonly roles?: readonly string[];
  readonly when?: string;
  /** For a limit: what it counts by, if not by session, and over how long. */
  readonly per?: string;
  readonly window?: string;
  /** It stands in for a rule that could not be read. */
  readonly stand_in?: true;
  /** Rules that share an id share their hits. */
  readonly hits: number;
  readonly last_hit_at: string | null;
}

export interface Rules {
  readonly data: readonly RuleItem[];
  /** What is wrong with the files as they are now. `last_good` says that an earlier version is enforced instead. */
  readonly problems: readonly (RuleProblem & { readonly last_good: boolean })[];
  /** Null until the first rules have loaded. */
  readonly policy_hash: string | null;
}

export interface SessionItem extends SessionSummary {
  /** How many of its calls wait for a person. */
  readonly waiting: number;
  readonly halt?: Halt;
}

export interface Names {
  readonly agents: readonly string[];
  readonly tools: readonly ToolName[];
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
