import { claimsOf, judgeByRules } from '../../core/judge.js';
import { LimitCheck } from '../../core/limits/limit-check.js';
import { MemoryLimits } from '../../core/limits/limits.js';
import { iso } from '../../core/records.js';
import type { Ruling } from '../../journal/events.js';
import type { Judgement } from '../../policy/judgement.js';
import type { Explanation, Policy } from '../../policy/policy.js';
import type { Scenario } from './scenario.js';

export interface JudgedScenario {
  readonly judgement: Judgement;
  /** What each limit that counts the call makes of it, with the earlier calls in view. */
  readonly byLimits: readonly Explanation[];
}

export function judgeScenario(policy: Policy, { call, history, earlier }: Scenario): JudgedScenario {
  const soFar = judgeByRules(policy, call, history);
  const claims = claimsOf(policy, call);
  if (claims.length === 0) return { judgement: soFar, byLimits: [] };

  const limits = new MemoryLimits();
  const { ledger, key } = limits;
  const now = call.now ?? 0;
  for (const [index, { call: past, session, times, agoMs }] of earlier.entries()) {
    const charges = new LimitCheck({ ledger, key, session, now }).chargesOf(claimsOf(policy, past));
    const place = { source: 'replay', session_id: session, turn_id: '', source_event_id: `${index}` } as const;
    const at = iso(now - agoMs);
    for (let time = 0; time < times; time++)
      limits.note({ event: 'observed', ...place, tool_call_id: `${time}`, charges, at, finished_at: at });
  }
  const check = new LimitCheck({ ledger, key, session: '', now });
  const byLimits = check.explain({ claims });
  const { charges, ...judgement }: Ruling = check.admit({ claims }, soFar);
  return { judgement, byLimits };
}
