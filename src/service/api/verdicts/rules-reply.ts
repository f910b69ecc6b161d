import type { Gatekeeper } from '../../../core/gatekeeper.js';
import { maskText } from '../../../core/input/mask.js';
import { hitsOfRule, type Recent } from '../../../insights/report/recent.js';
import type { LocalRules } from '../../../policy/sop-folder.js';
import type { RuleItem, Rules } from '../replies.js';

/** Either is absent until the rules have loaded. */
export interface RulesInForce {
  readonly gate?: Gatekeeper;
  readonly local?: LocalRules;
}

export function rulesReply({ gate, local }: RulesInForce, recent: Recent): Rules {
  const countings = new Map(local?.sops.map(({ file, tuning }) => [file, tuning.counting]));
  const data = (gate?.rules ?? []).map((rule): RuleItem => {
    const { id, text, file, line, effect, shadow, baseline, quorum, pack, scope, standIn } = rule;
    const counting = file !== null && /^max_(calls|sum):/.test(text) ? countings.get(file) : undefined;
    return {
      ...{ id, text, file, line, effect, shadow, baseline, quorum, pack },
      ...(scope?.roles.length ? { roles: scope.roles } : {}),
      when: scope?.when?.source,
      per: counting?.per?.source,
      window: counting?.window?.text,
      ...(standIn && { stand_in: true }),
      ...hitsOfRule(recent, id),
    };
  });
  const problems = (local?.problems ?? []).map((problem) => ({
    ...problem,
    message: maskText(problem.message),
    last_good: problem.severity === 'error' && local!.lastGood.has(problem.file),
  }));
  return { data, problems, policy_hash: gate?.policyHash ?? null };
}
