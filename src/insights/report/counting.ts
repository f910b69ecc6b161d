import type { Decision, Judgement } from '../../policy/judgement.js';
import { isCounted, type Verdict } from '../../journal/events.js';

export type DecisionCounts = Record<Decision, number>;

export const noDecisions = (): DecisionCounts => ({ allow: 0, deny: 0, hold: 0 });

export interface CountChange {
  readonly at: string;
  readonly decision: Decision;
  readonly by: 1 | -1;
}

/** When the allow was counted that a denial overtakes: its own adapter's, or an earlier adapter's. */
function overtakenAt({ at, code, allowed_at, paired_call }: Verdict): string | undefined {
  if (!paired_call) return allowed_at;
  // The earlier allow stands, for the copy of the call that used it.
  return paired_call.decision === 'allow' && code !== 'APPROVAL_USED' ? (paired_call.at ?? at) : undefined;
}

/** A call ends as one allow or one denial, so a denial that overtakes an allow takes that out of the count. */
export function countChangesOf(verdict: Verdict): CountChange[] {
  if (!isCounted(verdict)) return [];
  const own = { at: verdict.at, decision: verdict.decision, by: 1 } as const;
  const at = verdict.decision === 'deny' ? overtakenAt(verdict) : undefined;
  return at === undefined ? [own] : [own, { at, decision: 'allow', by: -1 }];
}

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
