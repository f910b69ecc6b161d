import { REVIEW_KEYS } from './rules/command-rules.js';
import type { Rule } from './rules/rule.js';
import type { LocalRules, RuleProblem } from './sop-folder.js';

/** Warnings for rules that load, and yet can never do anything. */
export function lintSops({ sops }: Pick<LocalRules, 'sops'>): RuleProblem[] {
  const rules = sops.flatMap((sop) => sop.rules);
  const hasReviews = rules.some(({ key }) => REVIEW_KEYS.includes(key));
  const faultOf = ({ key, check }: Rule): string | undefined => {
    if (key === 'allow_commands' && !hasReviews)
      return 'allow_commands lifts nothing, since no file has review_before.';
    const why = check.neverApplies?.();
    return why && `This rule can never match: ${why}.`;
  };
  return sops.flatMap(({ file, rules }) =>
    rules.flatMap((rule) => {
      const message = faultOf(rule);
      return message ? { file, line: rule.line ?? 1, severity: 'warning', message } : [];
    }),
  );
}
