import type { Sop } from '../reading/sop.js';
import type { Rule } from '../rules/rule.js';
import type { Exception } from './rule-evaluator.js';

/**
 * What `allow_tools` and `allow_commands` lift. A shadow file lifts only shadow rules,
 * and no list lifts the baseline or what stands in for a broken rule.
 */
export const listExceptions = (rules: readonly Rule[]): Exception[] =>
  rules.flatMap(({ check: { excuses }, key, file, line, scope, shadow }) =>
    excuses
      ? {
          source: `${key} at ${file}:${line}`,
          scope,
          lifts: (rule) =>
            excuses.from.includes(rule.key) && !rule.baseline && !rule.standIn && (rule.shadow || !shadow),
          covers: (facts) => excuses.covers(facts),
        }
      : [],
  );

/**
 * The baseline, less what enforced files turn off. A file with `roles` or `when` turns rules off only for
 * its own calls, so those rules stay, with an exception.
 */
export function applyBaselineOff(
  baseline: readonly Sop[],
  local: readonly Sop[],
): { rules: Rule[]; exceptions: Exception[] } {
  const switching = local.filter(
    ({ enforcement, baselineOff }) => enforcement === 'enforced' && baselineOff.length > 0,
  );
  const isConditional = ({ scope }: Sop): boolean => scope.when !== undefined || scope.roles.length > 0;
  const off = switching.flatMap((sop) => (isConditional(sop) ? [] : sop.baselineOff));
  return {
    rules: baseline.flatMap(({ id, rules }) => (off.includes(id) ? [] : rules)),
    exceptions: switching.filter(isConditional).map(({ file, scope, baselineOff }) => ({
      source: `baseline_off in ${file}`,
      scope,
      lifts: (rule) => rule.baseline && baselineOff.includes(rule.id),
      covers: () => true,
    })),
  };
}
