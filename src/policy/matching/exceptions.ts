import type { Sop } from '../reading/sop.js';
import type { Rule } from '../rules/rule.js';
import type { Exception } from './trial.js';

/** What `allow_tools` and `allow_commands` lift. A shadow file lifts only shadow rules, and no list lifts the baseline. */
export const listExceptions = (rules: readonly Rule[]): Exception[] =>
  rules.flatMap(({ check: { excuses }, key, file, line, scope, shadow }) =>
    excuses
      ? {
          source: `${key} at ${file}:${line}`,
          scope,
          lifts: (rule) => rule.key === excuses.from && !rule.baseline && (rule.shadow || !shadow),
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
  const rules = new Set(baseline.flatMap((sop) => sop.rules));
  const exceptions: Exception[] = [];
  for (const { baselineOff, standing, scope, file } of local) {
    if (standing !== 'enforced' || baselineOff.length === 0) continue;
    const off = baseline.flatMap((sop) =>
      sop.rules.filter((rule) => baselineOff.includes(sop.id) || baselineOff.includes(rule.id)),
    );
    if (scope.when || scope.roles.length > 0) {
      exceptions.push({
        source: `baseline_off in ${file}`,
        scope,
        lifts: (rule) => off.includes(rule),
        covers: () => true,
      });
    } else {
      for (const rule of off) rules.delete(rule);
    }
  }
  return { rules: [...rules], exceptions };
}
