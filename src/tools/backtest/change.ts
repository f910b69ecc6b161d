import type { Observed, RecordedCall, Verdict } from '../../journal/events.js';
import type { Decision, Judgement } from '../../policy/judgement.js';

/** One way in which a rule changes verdicts. `observed` is a call that ran with no pause. */
export interface Shift {
  /** The rule that now applies or, where a call is treated less strictly, the one that no longer does. */
  readonly rule: string;
  readonly from: Decision | 'observed';
  readonly to: Decision | 'warn';
}

/** A past call with the candidate's verdict on it, in the shape of a verdict. */
export interface Change extends RecordedCall, Judgement, Shift {
  readonly event: 'change';
  /** Masking hid part of the arguments from this backtest, so the real verdict may differ. */
  readonly unsure?: true;
}

const STRICTNESS = { allow: 0, hold: 1, deny: 2 };

/** `before` is absent for a call that ran with no pause. */
export function shiftBetween(before: Judgement | undefined, after: Judgement): Shift | undefined {
  const to = after.decision;
  if (!before) return after.rule_id === undefined ? undefined : { rule: after.rule_id, from: 'observed', to };
  const from = before.decision;
  if (from !== to) {
    const stricter = STRICTNESS[to] > STRICTNESS[from] ? after : before;
    return { rule: stricter.rule_id ?? stricter.code, from, to };
  }
  const isNew = (id: string): boolean => !before.warnings?.some(({ rule_id }) => rule_id === id);
  const warning = to === 'allow' && after.warnings?.find(({ rule_id }) => isNew(rule_id));
  return warning ? { rule: warning.rule_id, from, to: 'warn' } : undefined;
}

/** Names each field that it takes, so that nothing of the old verdict is mistaken for the new. */
export function changeOf(call: Verdict | Observed, after: Judgement, shift: Shift, unsure: boolean): Change {
  const { at, session_id, turn_id, thread_id, source_event_id, tool_call_id, agent, server, tool, input } = call;
  const { input_hash, masked, actions, writes, proposed_at, harnessType, source } = call;
  const { decision, code, rule_id, reason, warnings, shadow, policy_hash } = after;
  return {
    event: 'change',
    ...shift,
    ...(unsure && { unsure }),
    ...{ at, session_id, turn_id, thread_id, source_event_id, tool_call_id, agent, server, tool, input },
    ...{ input_hash, masked, actions, writes, proposed_at, harnessType, source },
    ...{ decision, code, rule_id, reason, warnings, shadow, policy_hash },
  };
}
