import type { Observable } from 'rxjs';
import type { History } from '../policy/history.js';
import type { Claim, Policy, RuleInfo } from '../policy/policy.js';
import type { Analysis } from './analysis/types.js';
import type { ToolCall } from './call.js';
import { claimsOf, judgeByRules } from './judge.js';
import { BLOCKED_PREFIX, type Judgement, type ProposedCall } from '../policy/judgement.js';
import type { RecordContext } from './records.js';

/** The gate with one rule set: what the daemon, `replay` and the SDK all ask. */
export interface Gatekeeper {
  readonly ruleCount: number;
  readonly rules: readonly RuleInfo[];
  readonly policyHash: string;
  /** Absent if there are no rules to judge by. */
  readonly source?: Policy['source'];
  /** Present when some rules are the control plane's: when it last served them, changed or not. */
  readonly fetchedAt?: () => number;
  /** Whether a verdict can depend on earlier calls. */
  readonly usesHistory: boolean;
  /** What the rules say that tools' arguments mean, for taking the footprint of a call that is not being judged. */
  readonly toolArguments?: Policy['toolArguments'];
  readonly neverStore?: Policy['neverStore'];
  readonly patternRules?: Policy['patternRules'];
  readonly alwaysBlocks?: Policy['alwaysBlocks'];
  /** Rules alone. It never throws: doubt is a denial. */
  byRules(call: ProposedCall, history: History): Judgement;
  /** Present when some rule is a limit across sessions or time, which `byRules` cannot decide alone. */
  readonly claimsOf?: ((call: ProposedCall) => Claim[]) | undefined;
  /** Present where large calls can be read on another thread. It never rejects: a failure is an analysis that denies. */
  readonly analyse?: ((call: ToolCall, context: RecordContext) => Promise<Analysis>) | undefined;
  /** The workspace wants an agent told no more than that it was refused. */
  readonly opaque?: boolean;
  /** Present when there is a hook gate. Puts to it a call that the rules did not deny. Emits once, and never errors. */
  readonly byHookGate?: (call: ProposedCall, soFar: Judgement) => Observable<Judgement>;
}

/** Something that the operator should hear of. After a fatal one, no call can be judged until it is mended. */
export interface GateProblem {
  readonly source: 'local rules' | 'control plane';
  readonly message: string;
  readonly fatal?: boolean;
}

export const localGatekeeper = (policy: Policy): Gatekeeper => ({
  ruleCount: policy.size,
  rules: policy.rules,
  policyHash: policy.hash,
  source: policy.source,
  usesHistory: policy.usesHistory,
  toolArguments: policy.toolArguments,
  neverStore: policy.neverStore,
  patternRules: policy.patternRules,
  alwaysBlocks: (tool) => policy.alwaysBlocks(tool),
  byRules: (call, history) => judgeByRules(policy, call, history),
  claimsOf: policy.claimsOf && ((call) => claimsOf(policy, call)),
});

type Refusal = Pick<Judgement, 'code' | 'rule_id' | 'reason' | 'opaque'>;

export const citingRule = ({ rule_id, reason }: { rule_id: string; reason: string }): string =>
  `[sop:${rule_id}] ${reason}`;

/** The real reason, naming the SOP rule if one decided. */
export const citedReason = ({ code, rule_id, reason = code }: Refusal): string =>
  rule_id !== undefined && (code === 'SOP_RULE' || code === 'HELD') ? citingRule({ rule_id, reason }) : reason;

/** As much of the reason as the workspace lets an agent know. */
export const agentReason = (judgement: Refusal): string =>
  judgement.opaque ? 'Workspace policy does not permit this call.' : citedReason(judgement);

export const refusalText = (judgement: Refusal): string => BLOCKED_PREFIX + agentReason(judgement);
