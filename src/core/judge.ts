import { messageOf } from '../util/errors.js';
import type { Call } from '../policy/call.js';
import type { History } from '../policy/history.js';
import type { Claim, Match, Policy } from '../policy/policy.js';
import type { Assessed, Judgement, ProposedCall } from '../policy/judgement.js';
import { distinctQuorums } from '../policy/quorum.js';
import { maskText } from '../scanning/secrets/mask-text.js';
import { InputFault, readInput, unreadable } from './input/read.js';

const denial = (policy: Policy, { code, message }: Fault): Judgement => ({
  decision: 'deny',
  code,
  reason: maskText(message),
  policy_hash: policy.hash,
});

const cite = ({ ruleId, reason }: Match): { rule_id: string; reason: string } => ({
  rule_id: ruleId,
  reason: maskText(reason),
});

const decidedBy = (match: Match): Pick<Judgement, 'rule_id' | 'reason' | 'remote_rule'> =>
  match.remote ? { remote_rule: true, ...cite(match) } : cite(match);

const MAX_CITED_HOLDS = 10;

/** One approval lifts every hold on a call, so whoever gives it must be shown them all. */
function withOtherHolds(first: Match, holds: readonly Match[]): Match {
  const said = new Set([first.reason]);
  const others = holds.slice(1, MAX_CITED_HOLDS).map(({ file, ruleId, reason }) => {
    const isNew = !said.has(reason);
    said.add(reason);
    return `Also held by ${file ?? ruleId}${isNew ? `: ${reason}` : '.'}`;
  });
  if (holds.length > MAX_CITED_HOLDS) others.push(`Also held by ${holds.length - MAX_CITED_HOLDS} more.`);
  return {
    ...first,
    reason: [first.reason, ...others].reduce((all, next) => `${all}${/[.!?]$/.test(all) ? '' : '.'} ${next}`),
  };
}

/** Block beats hold beats allow, and rule order breaks a tie. */
function weigh(matches: readonly Match[], policy_hash: string): Judgement {
  if (matches.length === 0) return { decision: 'allow', code: 'ALLOWED', policy_hash };

  const enforced = matches.filter((match) => !match.shadow);
  const warnings = enforced.filter((match) => match.effect === 'warn').map(cite);
  const shadow = matches.filter((match) => match.shadow).map((match) => ({ ...cite(match), effect: match.effect }));
  const notes = { ...(warnings.length > 0 && { warnings }), ...(shadow.length > 0 && { shadow }), policy_hash };

  const block = enforced.find((match) => match.effect === 'block');
  if (block) return { decision: 'deny', code: 'SOP_RULE', ...decidedBy(block), ...notes };
  const holds = enforced.filter((match) => match.effect === 'hold');
  if (!holds[0]) return { decision: 'allow', code: 'ALLOWED', ...notes };
  const quorums = distinctQuorums(holds.flatMap(({ quorum }) => quorum ?? []));
  const cited = decidedBy(withOtherHolds(holds[0], holds));
  return { decision: 'hold', code: 'HELD', ...cited, ...(quorums.length > 0 && { quorums }), ...notes };
}

/** The arguments as JSON, or what these very rules have made of them, or why the call is denied. */
function readingOf(policy: Policy, { input, fault, assessed }: ProposedCall): string | Assessed {
  if (fault !== undefined) return unreadable(fault);
  if (assessed && ('code' in assessed || assessed.policyHash === policy.hash)) return assessed;
  const read = readInput(input);
  return read instanceof InputFault ? read : read.json;
}

type Fault = Extract<Assessed, { code: string }>;

const isFault = (read: string | Assessed): read is Fault => typeof read !== 'string' && 'code' in read;

const crashed = (error: unknown): Fault => ({
  code: 'RULE_CRASHED',
  message: `A rule crashed while judging this call (${messageOf(error)}).`,
});

/** The slow part of `judgeByRules` and `claimsOf`, which they skip for a call that comes with it. It never throws. */
export function assessByRules(policy: Policy, call: ProposedCall): Assessed {
  const read = readingOf(policy, call);
  if (isFault(read)) return { code: read.code, message: read.message };
  try {
    return typeof read === 'string' ? policy.assess(call as Call, read) : read;
  } catch (error) {
    return crashed(error);
  }
}

/** What the rules say of a call. It never throws: a call that cannot be judged is denied, with the cause. */
export function judgeByRules(policy: Policy, call: ProposedCall, history: History): Judgement {
  const read = readingOf(policy, call);
  if (isFault(read)) return denial(policy, read);
  try {
    return weigh(policy.match(call as Call, read, history), policy.hash);
  } catch (error) {
    return denial(policy, crashed(error));
  }
}

/** A call's shares of the limits. One that cannot be read has none, and the rules deny it. */
export function claimsOf(policy: Policy, call: ProposedCall): Claim[] {
  if (!policy.claimsOf) return [];
  const read = readingOf(policy, call);
  return isFault(read) ? [] : policy.claimsOf(call as Call, read);
}

/** Adds the limits that a call would pass to a judgement that is no denial. */
export function judgeWithLimits(soFar: Judgement, passed: readonly Match[]): Judgement {
  if (passed.length === 0) return soFar;
  const { shadow = [], ...byLimits } = weigh(passed, soFar.policy_hash);
  const noted = [...(soFar.shadow ?? [])];
  for (const note of shadow) if (!noted.some(({ rule_id }) => rule_id === note.rule_id)) noted.push(note);
  const notes = { ...(soFar.warnings && { warnings: soFar.warnings }), ...(noted.length > 0 && { shadow: noted }) };
  return { ...(byLimits.decision === 'deny' ? byLimits : soFar), ...notes };
}

/** What came of asking the hook gate. */
export interface HookGateOutcome {
  readonly allowed: boolean;
  /** False when the gate gave no verdict, so that `allowed` only says whether we fail open. */
  readonly reached: boolean;
  readonly code?: string;
  readonly reason?: string;
  readonly ruleId?: string;
  /** Absent when `allowed` reverses what the gate said. */
  readonly decisionId?: string;
  readonly incidentId?: string;
}

/** The hook gate's codes that Intutic's SDK hands on. It calls any other refusal `HOOK_GATE`. */
const NAMED_REFUSALS = new Set([
  'INSUFFICIENT_SCOPE',
  'SERVER_BLOCKED',
  'SERVER_HELD',
  'SERVER_NOT_APPROVED',
  'SERVER_NOT_ALLOWED',
  'TOOL_DISABLED',
]);

/** Adds the hook gate's word to that of the rules. Its refusal beats a hold, and its allow lifts nothing. */
export function judgeWithHookGate(soFar: Judgement, outcome: HookGateOutcome): Judgement {
  const { code = '', reason = 'Refused by the hook gate.', ruleId, decisionId, incidentId } = outcome;
  const decided = decisionId === undefined ? {} : { gate_decision_id: decisionId };
  if (!outcome.allowed) {
    const { rule_id, remote_rule, quorums, ...notes } = soFar;
    return {
      ...notes,
      decision: 'deny',
      code: NAMED_REFUSALS.has(code) ? code : 'HOOK_GATE',
      reason: maskText(reason),
      ...(ruleId !== undefined && { rule_id: ruleId }),
      ...(incidentId !== undefined && { incident_id: incidentId }),
      ...decided,
    };
  }
  if (outcome.reached) return soFar.decision === 'allow' ? Object.assign({}, soFar, decided) : soFar;
  // Failing open leaves a mark, so that it can be told from a real allow.
  return { ...soFar, warnings: [...(soFar.warnings ?? []), { rule_id: 'hook-gate', reason: maskText(reason) }] };
}
