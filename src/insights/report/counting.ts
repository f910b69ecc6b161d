import type { Decision, Judgement } from '../../policy/judgement.js';
import type { Verdict } from '../../journal/events.js';

export type DecisionCounts = Record<Decision, number>;

export const noDecisions = (): DecisionCounts => ({ allow: 0, deny: 0, hold: 0 });

export type Hit = readonly [ruleId: string, how: 'deny' | 'hold' | 'warn' | 'shadow'];

function hitsIn({ decision, rule_id, warnings = [], shadow = [] }: Judgement): Hit[] {
  const hits = [
    ...(rule_id !== undefined && decision !== 'allow' ? [[rule_id, decision] as const] : []),
    ...warnings.map((warning): Hit => [warning.rule_id, 'warn']),
    ...shadow.map((match): Hit => [match.rule_id, 'shadow']),
  ];
  // The items of a list share an id, and a call counts once against it.
  return hits.filter(([id], index) => hits.findIndex(([other]) => other === id) === index);
}

/** The rules that a verdict met. One that settles a hold repeats the hold's, unless a rule now blocks the call. */
export const hitsOf = (verdict: Verdict): Hit[] =>
  verdict.settled_by === undefined
    ? hitsIn(verdict)
    : hitsIn(verdict).filter(([, how]) => how === 'deny' && verdict.code === 'SOP_RULE');

/** Outside text as the key of a record, where `__proto__` or `constructor` would do harm. */
export const safeKey = (name: string): string => `:${name}`;
