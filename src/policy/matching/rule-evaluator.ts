import { basename } from 'node:path';
import { messageOf } from '../../util/errors.js';
import { ADVISING_BUDGET_MS, Budget, DECIDING_BUDGET_MS } from '../patterns/budget.js';
import type { Claim, Effect, Explanation, Match, Reach, Stake } from '../policy.js';
import type { Outcome } from '../rules/check.js';
import type { Facts } from '../rules/facts.js';
import type { Rule } from '../rules/rule.js';
import { type Coverage, coverage, mayHaveRole, type Scope } from '../rules/scope.js';

/** Lifts rules for some calls: `allow_commands`, `allow_tools` or `baseline_off`. */
export interface Exception {
  /** Where it was written, for explanations. */
  readonly source: string;
  readonly scope: Scope;
  lifts(rule: Rule): boolean;
  covers(facts: Facts): boolean;
}

/** Tries rules on one call. This is the only place that says whether a rule applies. */
export class RuleEvaluator {
  private readonly deciding = new Budget(DECIDING_BUDGET_MS);
  private readonly advising = new Budget(ADVISING_BUDGET_MS);
  private covering?: Map<Exception, boolean>;
  private coverages?: Map<Budget, Map<Scope, Coverage>>;

  constructor(
    private readonly facts: Facts,
    private readonly exceptions: readonly Exception[],
  ) {}

  /** `known` stands in for the rule's own test. */
  try(rule: Rule, known?: Outcome): Explanation {
    const { facts } = this;
    const { check } = rule;
    const budget = this.budgetOf(rule);
    if (check.roles && !mayHaveRole(check.roles, facts.call)) {
      return { rule, why: `The rule is only for ${check.roles.join(', ')}.` };
    }

    const { applies, why, inDoubt } = known ?? this.outcome(rule, budget);
    if (!applies) return { rule, why };
    const reach = this.reach(rule);
    if ('why' in reach) return { rule, ...reach };

    const { doubt } = reach;
    const reason = (inDoubt ? why : (rule.reason ?? why)) + doubt;
    const match: Match = {
      ruleId: rule.id,
      effect: inDoubt ?? rule.effect,
      reason,
      shadow: rule.shadow,
      ...(rule.quorum && { quorum: rule.quorum }),
      ...(rule.file === null ? { remote: true } : rule.key === 'review_before' && { file: basename(rule.file) }),
    };
    return { rule, match, why: why + doubt };
  }

  reach(rule: Rule): Reach {
    const budget = this.budgetOf(rule);
    const scope = this.coverage(rule.scope, budget);
    if (scope.covers === 'no') return { why: scope.why };
    const exception = this.exceptions.find(
      (one) => one.lifts(rule) && this.covers(one) && this.coverage(one.scope, budget).covers === 'yes',
    );
    if (exception) return { lifted: true, why: `It would apply, but is lifted by ${exception.source}.` };
    return { doubt: scope.covers === 'in doubt' && scope.why ? ` ${scope.why}` : '' };
  }

  /** Present if the rule is a limit that counts the call. In doubt, it does. */
  stake(rule: Rule): Stake | undefined {
    const { tools, limit } = rule.check;
    const budget = this.budgetOf(rule);
    if (!limit || (tools && !this.facts.names.some((name) => tools.test(name, budget)))) return undefined;
    if (this.coverage(rule.scope, budget).covers === 'no') return undefined;
    try {
      const share = limit.shareOf(this.facts, budget);
      return share && { share };
    } catch (error) {
      // The rule's own test has mostly blocked such a call, but this try may be the one that ran out of time.
      return { share: { per: '', amount: 0n }, unreadable: messageOf(error) };
    }
  }

  /** The call's share of a rule that is a limit, if the rule counts it. */
  claim(rule: Rule): Claim | undefined {
    const { limit } = rule.check;
    const { share, unreadable } = this.stake(rule) ?? {};
    if (!limit || !share) return undefined;
    const { amount } = share;
    const refused = (why: string): Explanation => this.try(rule, { applies: true, why, inDoubt: 'block' });
    return {
      ...share,
      limit: `${rule.id}: ${limit.name}`,
      windowMs: limit.windowMs,
      explain: (count) => {
        if (unreadable !== undefined) return refused(unreadable);
        if ('fault' in count) return refused(`The call cannot be counted under this limit: ${count.fault}.`);
        return this.try(rule, limit.withTotal(count.used + amount));
      },
    };
  }

  private budgetOf({ shadow, effect }: Rule): Budget {
    return shadow || effect === 'warn' ? this.advising : this.deciding;
  }

  private outcome({ id, effect, check }: Rule, budget: Budget): { applies: boolean; why: string; inDoubt?: Effect } {
    const { tools } = check;
    try {
      if (tools && !this.facts.names.some((name) => tools.test(name, budget))) {
        return { applies: false, why: `The tool is not ${tools.description}.` };
      }
      return check.test(this.facts, budget);
    } catch (error) {
      const why = `The rule ${id} could not be decided: ${messageOf(error)}. Try a shorter or plainer input.`;
      return { applies: true, why, inDoubt: effect === 'warn' ? 'warn' : 'block' };
    }
  }

  /** Remembered, as many rules may ask about one long line. */
  private covers(exception: Exception): boolean {
    this.covering ??= new Map();
    const covers = this.covering.get(exception) ?? exception.covers(this.facts);
    this.covering.set(exception, covers);
    return covers;
  }

  /** Remembered for each budget, since running out of one says nothing of the other. */
  private coverage(scope: Scope, budget: Budget): Coverage {
    if (!scope.when) return coverage(scope, this.facts, budget);
    this.coverages ??= new Map();
    const known = this.coverages.get(budget) ?? new Map<Scope, Coverage>();
    const result = known.get(scope) ?? coverage(scope, this.facts, budget);
    this.coverages.set(budget, known.set(scope, result));
    return result;
  }
}
