import type { Policy } from '../../policy/policy.js';
import type { ToolCall } from '../call.js';
import { underNeverStore } from '../input/not-stored.js';
import { proposalsOf } from '../judge-call.js';
import { assessByRules } from '../judge.js';
import { type RecordContext, recordedArguments, unreadArguments, unstoredOf } from '../records.js';
import { leakOf } from '../secrets/destinations.js';
import type { Analysis } from './types.js';

export function analyse(policy: Policy, call: ToolCall, context: RecordContext): Analysis {
  const assessed = proposalsOf(call, context, context.now).map((proposal) => assessByRules(policy, proposal));
  const marked = underNeverStore(call, policy.neverStore);
  const recorded = recordedArguments(marked, context.hashKey);
  return { policyHash: policy.hash, assessed, recorded, unstored: unstoredOf(marked), leak: leakOf(call) };
}

export function failedAnalysis(policy: Policy, call: ToolCall, context: RecordContext, cause: string): Analysis {
  const fault = { code: 'RULE_CRASHED', message: `The thread that judges large calls failed (${cause}).` };
  return {
    policyHash: policy.hash,
    assessed: proposalsOf(call, context, context.now).map(() => fault),
    recorded: unreadArguments(call, context.hashKey),
    unstored: [],
    hasFailed: true,
  };
}
