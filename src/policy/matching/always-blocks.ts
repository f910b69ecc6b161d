import type { Call } from '../call.js';
import { emptyHistory } from '../history.js';
import { Facts } from '../rules/facts.js';
import type { Rule } from '../rules/rule.js';
import type { Scope } from '../rules/scope.js';
import { type Exception, RuleEvaluator } from './rule-evaluator.js';
import type { RuleIndex } from './rule-index.js';

/** Whether some rule blocks the tool by its name, for a reason that no call could change. */
export function alwaysBlocks(
  tool: Pick<Call, 'server' | 'tool' | 'agent' | 'harness'>,
  index: RuleIndex,
  exceptions: readonly Exception[],
): boolean {
  const facts = new Facts({ ...tool, input: {}, proposedAt: 0 }, '{}', emptyHistory());
  const evaluator = new RuleEvaluator(facts, exceptions);
  // A call may yet turn out to have an agent.
  const isSettled = ({ roles, when }: Scope): boolean => !when && (roles.length === 0 || tool.agent !== null);
  const isFinal = (rule: Rule): boolean =>
    isSettled(rule.scope) && exceptions.every((exception) => !exception.lifts(rule) || isSettled(exception.scope));
  return index
    .candidates(facts)
    .filter((rule) => rule.check.byNameAlone && rule.effect === 'block' && !rule.shadow && isFinal(rule))
    .some((rule) => evaluator.try(rule).match);
}
