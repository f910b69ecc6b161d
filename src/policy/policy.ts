import type { Call } from './call.js';
import type { Declaration } from './effects/arguments/declared.js';
import type { History } from './history.js';
import type { Decimal } from './limits/decimal.js';
import type { Share } from './limits/share.js';
import type { Quorum } from './quorum.js';

export type Effect = 'block' | 'hold' | 'warn';

/** A rule that applies to a call. */
export interface Match {
  readonly ruleId: string;
  readonly effect: Effect;
  readonly reason: string;
  /** A shadow match is recorded and changes nothing. */
  readonly shadow: boolean;
  /** For `review_before`, the file's name, since files that hold the same token share an id. */
  readonly file?: string;
  /** Present if the rule is the control plane's. */
  readonly remote?: true;
  readonly quorum?: Quorum;
}

/** A rule as the control plane serves it: JavaScript regexes over the tool's name and its input as JSON. */
export interface PatternRule {
  readonly id: string;
  readonly effect: Effect;
  readonly toolPattern: string;
  readonly argPattern?: string;
  readonly reason: string;
}

/** One rule of a set. The items of a list are separate rules that share an id. */
export interface RuleInfo {
  readonly id: string;
  /** The rule as it was written, such as `deny_tools: shell`. */
  readonly text: string;
  /** Null for a rule from the control plane. */
  readonly file: string | null;
  readonly line: number | null;
  readonly effect: Effect;
  readonly shadow: boolean;
  readonly baseline: boolean;
  /** Who must approve its holds, if its file says. */
  readonly quorum?: Quorum | undefined;
  /** The calls that its file is about. */
  readonly scope?: { readonly roles: readonly string[]; readonly when?: { readonly source: string } };
  readonly pack?: string;
  readonly standIn?: boolean;
}

/** What one rule makes of one call. */
export interface Explanation {
  /** The same object as in `Policy.rules`. */
  readonly rule: RuleInfo;
  /** Present if the rule applies. */
  readonly match?: Match;
  /** Present if it would apply, but an exception lifts it. */
  readonly lifted?: true;
  /** Why it does, or why not. */
  readonly why: string;
}

/** A call's share of a limit. Rules keep no counts, so whoever does must ask `explain` whether it fits. */
export interface Claim extends Share {
  /** Names the limit's counts. It stays the same when the bound, the window's length or the condition is edited. */
  readonly limit: string;
  readonly windowMs: number | undefined;
  /** What the rule makes of the call if other calls have `used` this much, or if no count can be kept for a `fault`. */
  explain(count: { readonly used: Decimal } | { readonly fault: string }): Explanation;
}

/** What a rule set was made from. */
export interface RuleSource {
  readonly files: readonly { readonly name: string; readonly text: string }[];
  /** The rules that those files do not spell out. `from` names the baseline, a pack, the control plane or a broken file. */
  readonly other_rules: readonly (Pick<RuleInfo, 'id' | 'text' | 'effect'> & { from: string; when?: string })[];
}

/** What a rule's file and the exceptions make of a call: why the rule spares it, or else what is in doubt, if anything. */
export type Reach = Pick<Explanation, 'why' | 'lifted'> | { readonly doubt: string };

/** What a call puts towards a limit, and why that cannot be told, if it cannot. */
export interface Stake {
  readonly share: Share;
  readonly unreadable?: string;
}

/**
 * All that rules need a call's arguments for, as data that can pass between threads. It owes nothing to history or
 * counts, which may change before it is used. Rules are named by their place in `Policy.rules`.
 */
export interface Assessment {
  readonly policyHash: string;
  readonly actions: readonly string[];
  /** In rule order, those that apply, and without a `match` those that history must decide. */
  readonly candidates: readonly { readonly place: number; readonly match?: Match }[];
  /** For each rule that history or a count must decide. */
  readonly reaches: ReadonlyMap<number, Reach>;
  readonly stakes: ReadonlyMap<number, Stake>;
}

/** A rule set, compiled once and immutable. */
export interface Policy {
  /** Names exactly this rule set. */
  readonly hash: string;
  readonly source: () => RuleSource;
  /** How many rules it holds, enforced or shadow. */
  readonly size: number;
  /** Faults in rules that are in force all the same, such as a broken pattern from the control plane. */
  readonly problems: readonly string[];
  /** Whether some rule depends on earlier calls. If none does, calls may be judged in any order. */
  readonly usesHistory: boolean;
  /** Every rule that applies, in rule order. `read` is `JSON.stringify(call.input)`, or else what `assess` gave. */
  match(call: Call, read: string | Assessment, history: History): Match[];
  /** Does beforehand all the work of `match` and `claimsOf` that grows with the call's arguments. */
  assess(call: Call, json: string): Assessment;
  /** Present if some rule is a limit across sessions or time. `match` knows no counts, so each claim must be checked too. */
  readonly claimsOf?: ((call: Call, read: string | Assessment) => Claim[]) | undefined;
  /** In rule order: the control plane's, the local files' by name, then the baseline. */
  readonly rules: readonly RuleInfo[];
  /** The enforced rules that are patterns alone, and apply to every caller. Intutic's clients can apply these. */
  readonly patternRules: readonly PatternRule[];
  /** What the enforced files say that tools' arguments mean. */
  readonly toolArguments: readonly Declaration[];
  /** The items of every `never_store`, if there are any. */
  readonly neverStore?: readonly string[] | undefined;
  /** True only if every call of the tool by this agent is blocked, whatever its arguments, its user and its time. */
  alwaysBlocks(tool: Pick<Call, 'server' | 'tool' | 'agent' | 'harness'>): boolean;
  /** Tries every rule, with no index. */
  explain(call: Call, history: History): Explanation[];
}
