import type { Share } from '../limits/share.js';
import type { Counting } from '../limits/counting.js';
import type { Decimal } from '../limits/decimal.js';
import type { Budget } from '../patterns/budget.js';
import type { AnyOf } from '../patterns/literals.js';
import type { Effect } from '../policy.js';
import type { Facts } from './facts.js';

export interface Outcome {
  readonly applies: boolean;
  /** A whole sentence. When the rule applies and its author gave no reason, this is what the agent is told. */
  readonly why: string;
  /** Set when the rule applies only because something cannot be known. It replaces the rule's effect. */
  readonly inDoubt?: Effect;
}

export const hit = (why: string): Outcome => ({ applies: true, why });
export const miss = (why: string): Outcome => ({ applies: false, why });

/** Holds a call whose effects cannot be known. */
export const cannotBeChecked = (what: string, cause: string): Outcome => ({
  ...hit(`${what} cannot be checked (${cause}), so a person must approve it. A plainer call may pass.`),
  inDoubt: 'hold',
});

/** Part of a call, cut to fit in a reason. */
export const shortened = (text: string): string => (text.length > 200 ? `${text.slice(0, 200)}…` : text);

/** The tools that a rule is about. */
export interface ToolFilter {
  readonly description: string;
  /** Present if it is a list of names in their exact case, or a regex. */
  readonly exactNames?: readonly string[];
  readonly pattern?: string;
  /** What a name must hold, in lower case. */
  readonly literals: readonly AnyOf[];
  test(name: string, budget: Budget): boolean;
}

/** A bound on what calls add up to, across sessions or over time. */
export interface Limit {
  readonly name: string;
  readonly windowMs: number | undefined;
  /** Undefined for a call that it does not count. Throws if the share cannot be told. */
  shareOf(facts: Facts, budget: Budget): Share | undefined;
  withTotal(total: Decimal): Outcome;
}

/** What a rule does, apart from where it was written and for whom. */
export interface Check {
  readonly effect: Effect;
  /** Present when the rule's kind, and not its file, gives the id or the reason. */
  readonly id?: string;
  readonly reason?: string;
  /** Narrows the rule to these agents. */
  readonly roles?: readonly string[];
  /** Absent means every tool. */
  readonly tools?: ToolFilter;
  /** For the index: the rule cannot apply unless the input's JSON holds these. */
  readonly literals?: readonly AnyOf[];
  /** For the index: the rule cannot apply unless the shell line runs this program, or cannot be read. */
  readonly program?: string;
  /** For the index: the rule cannot apply unless the call has this action. */
  readonly action?: string;
  readonly usesHistory?: boolean;
  /** The tool's name settles it, whatever the arguments are. */
  readonly byNameAlone?: boolean;
  readonly limit?: Limit;
  /** Present if these are all that it looks at. */
  readonly patterns?: { readonly toolPattern: string; readonly argPattern?: string };
  /** For `doctor`: the tokens that it names apart from `tools`, and the arguments that it reads. */
  readonly otherTokens?: readonly string[];
  readonly fields?: readonly string[];
  /** Set on a rule that excuses some calls from the rules of some keys. */
  readonly excuses?: { readonly from: readonly string[]; covers(facts: Facts): boolean };
  /** Why the rule can never apply, if that is plain from the rule alone. */
  readonly neverApplies?: () => string | undefined;
  /** Asked only of a call that `tools` lets through. */
  test(facts: Facts, budget: Budget): Outcome;
}

/** What a file's other keys say about how its rules act. */
export interface Tuning {
  readonly enforceScope: boolean;
  readonly enforcePlan: boolean;
  readonly highRisk: boolean;
  readonly openActions: readonly string[];
  readonly allowedDsns?: readonly string[];
  /** Absent if limits count by session and have no window. */
  readonly counting?: Counting | undefined;
  /** False for the baseline and the packs, which act only on what they can read. */
  readonly holdsUnreadable: boolean;
  /** True for the packs, which let a program use a closed file that it does not show. */
  readonly allowsMereUse?: boolean;
}

/** A rule that cannot be read, and that was meant to stop something. `standIn` denies in its place. */
export class BrokenRule extends Error {
  readonly standIn: Check;

  constructor(message: string, tools?: ToolFilter, concerns: (facts: Facts) => boolean = () => true) {
    super(message);
    const reason = `A rule for this tool is broken, so the call is refused until a person mends it: ${message}`;
    this.standIn = {
      effect: 'block',
      reason,
      ...(tools && { tools }),
      test: (facts) => (concerns(facts) ? hit(reason) : miss('The rule is broken, and names nothing in this call.')),
    };
  }
}
