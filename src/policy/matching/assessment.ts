import type { Call } from '../call.js';
import { emptyHistory, type History } from '../history.js';
import type { Assessment, Reach, Stake } from '../policy.js';
import { Facts } from '../rules/facts.js';
import type { Rule } from '../rules/rule.js';
import { RuleEvaluator } from './rule-evaluator.js';

type Places = ReadonlyMap<Rule, number>;

/** `matching` tries the candidates, and `claiming` the limits, as each has a time budget of its own. */
export function assess(
  { candidates, limits, places }: { candidates: readonly Rule[]; limits: readonly Rule[]; places: Places },
  matching: RuleEvaluator,
  claiming: RuleEvaluator,
): Pick<Assessment, 'candidates' | 'reaches' | 'stakes'> {
  const tried = candidates.flatMap((rule) => {
    const place = places.get(rule)!;
    if (rule.check.usesHistory) return { place };
    const { match } = matching.try(rule);
    return match ? { place, match } : [];
  });
  const [reaches, stakes] = [new Map<number, Reach>(), new Map<number, Stake>()];
  for (const rule of candidates) if (rule.check.usesHistory) reaches.set(places.get(rule)!, matching.reach(rule));
  for (const rule of limits) {
    const stake = claiming.stake(rule);
    if (!stake) continue;
    stakes.set(places.get(rule)!, stake);
    reaches.set(places.get(rule)!, claiming.reach(rule));
  }
  return { candidates: tried, reaches, stakes };
}

/** Tries the rules about history and counts on a call that has been assessed, and never reads its arguments. */
export class AssessedEvaluator extends RuleEvaluator {
  constructor(
    call: Call,
    private readonly assessment: Assessment,
    private readonly places: Places,
    history: History = emptyHistory(),
  ) {
    super(new Facts(call, '', history, undefined, assessment.actions), []);
  }

  override reach(rule: Rule): Reach {
    return this.assessment.reaches.get(this.places.get(rule)!)!;
  }

  override stake(rule: Rule): Stake | undefined {
    return this.assessment.stakes.get(this.places.get(rule)!);
  }
}
