import type { Call } from './call.js';
import type { Assessment, Effect } from './policy.js';
import type { Quorum } from './quorum.js';

export type Decision = 'allow' | 'deny' | 'hold';

export const BLOCKED_PREFIX = '[Intutic Governance] BLOCKED: ';

/** A call as it arrives, before anyone has checked that its input can be judged. */
export interface ProposedCall extends Omit<Call, 'input'> {
  readonly sessionId: string | null;
  readonly input: unknown;
  /** Why the call could not be read, if it could not. Such a call is denied. */
  readonly fault?: string;
  /** Present if its arguments have been read beforehand. */
  readonly assessed?: Assessed | undefined;
}

/** What the rules made of a call's arguments, or else why the call is denied without them. */
export type Assessed = Assessment | { readonly code: string; readonly message: string };

/** What the gate says of one call. Its keys are those of the published verdict. */
export interface Judgement {
  readonly decision: Decision;
  /** `ALLOWED`, `SOP_RULE`, `HELD`, `HOOK_GATE`, `UNREADABLE_CALL`, `COMMAND_TOO_LARGE`, `RULE_CRASHED` and so on. */
  readonly code: string;
  readonly rule_id?: string;
  /** Present when the rule that decided is the control plane's, and not in a local file. */
  readonly remote_rule?: true;
  /** Always present unless the call is allowed. */
  readonly reason?: string;
  readonly warnings?: readonly { rule_id: string; reason: string }[];
  /** What rules in shadow would have done. */
  readonly shadow?: readonly { rule_id: string; effect: Effect; reason: string }[];
  /** On a hold by files that name their approvers. Each must be met. */
  readonly quorums?: readonly Quorum[];
  readonly policy_hash: string;
  /** The hook gate's id for its own decision, kept only when that decision stands. */
  readonly gate_decision_id?: string;
  readonly incident_id?: string;
  /** The workspace wants the agent told no more than that it was refused. */
  readonly opaque?: true;
}
