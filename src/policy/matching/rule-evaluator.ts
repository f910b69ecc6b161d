import { messageOf } from '../../util/errors.js';
import { ADVISING_BUDGET_MS, Budget, DECIDING_BUDGET_MS } from '../patterns/budget.js';
import type { Effect, Explanation, Match } from '../policy.js';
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

  try(rule: Rule): Explanation {
    const { facts } = this;
    const { check } = rule;
    const budget = rule.shadow || rule.effect === 'warn' ? this.advising : this.deciding;
    if (check.roles && !mayHaveRole(check.roles, facts.call)) {
      return { rule, why: `The rule is only for ${check.roles.join(', ')}.` };
    }

    const { applies, why, inDoubt } = this.outcome(rule, budget);
    if (!applies) return { rule, why };
    const scope = this.coverage(rule.scope, budget);
    if (scope.covers === 'no') return { rule, why: scope.why };
    const exception = this.exceptions.find(
      (one) => one.lifts(rule) && this.covers(one) && this.coverage(one.scope, budget).covers === 'yes',
    );
    if (exception) return { rule, lifted: true, why: `It would apply, but is lifted by ${exception.source}.` };

    const doubt = scope.covers === 'in doubt' && scope.why ? ` ${scope.why}` : '';
    const reason = (inDoubt ? why : (rule.reason ?? why)) + doubt;
    const match: Match = {
      ruleId: rule.id,
      effect: inDoubt ?? rule.effect,
      reason,
      shadow: rule.shadow,
      ...(rule.file === null && { remote: true }),
    };
    return { rule, match, why: why + doubt };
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
    if (!scope.when) return coverage(scope, this.facts.call, budget);
    this.coverages ??= new Map();
    const known = this.coverages.get(budget) ?? new Map<Scope, Coverage>();
    const result = known.get(scope) ?? coverage(scope, this.facts.call, budget);
    this.coverages.set(budget, known.set(scope, result));
    return result;
  }
}
