import type { Effect } from '../policy/policy.js';

export type Decision = 'allow' | 'deny' | 'hold';

export const BLOCKED_PREFIX = '[Intutic Governance] BLOCKED: ';

/** What the gate says of one call. Its keys are those of the published verdict. */
export interface Judgement {
  readonly decision: Decision;
  /** `ALLOWED`, `SOP_RULE`, `HELD`, `HOOK_GATE`, `UNREADABLE_CALL`, `COMMAND_TOO_LARGE` and so on. */
  readonly code: string;
  readonly rule_id?: string;
  /** Always present unless the call is allowed. */
  readonly reason?: string;
  readonly warnings?: readonly { rule_id: string; reason: string }[];
  /** What rules in shadow would have done. */
  readonly shadow?: readonly { rule_id: string; effect: Effect; reason: string }[];
  readonly policy_hash: string;
  /** The hook gate's id for its own decision, kept only when that decision stands. */
  readonly gate_decision_id?: string;
  readonly incident_id?: string;
  /** The workspace wants the agent told no more than that it was refused. */
  readonly opaque?: true;
}
