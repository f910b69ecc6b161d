import { haltJudgement } from '../../../core/holds/settlements.js';
import type { Gatekeeper } from '../../../core/gatekeeper.js';
import type { Judgement } from '../../../policy/judgement.js';
import type { Halt } from '../../../journal/control-events.js';
import { callKey, type Verdict } from '../../../journal/events.js';
import type { History } from '../../../policy/history.js';
import { NEEDS_APPROVAL_NOW } from '../contracts/answers.js';
import type { ToolCall } from '../transcript/resolve.js';
import { type Context, iso, proposed, recordedCall } from '../../../core/records.js';

/** The history from a call's own place in it: without itself, and without later calls that have not run yet. */
function before(history: History, key: string): History {
  const place = history.running.findIndex((call) => call.key === key);
  return place < 0 ? history : { ...history, running: history.running.slice(0, place) };
}

/** What today's rules say of a call that has waited, given what TrueForge now has in its place. */
export function recheck(held: Verdict, call: ToolCall, gate: Gatekeeper, context: Context): Judgement {
  const { server, tool, input_hash } = recordedCall(call, context);
  if (server !== held.server || tool !== held.tool || input_hash !== held.input_hash) {
    const reason = 'The call has changed since it was judged, so that decision does not cover it.';
    return { decision: 'deny', code: 'CALL_CHANGED', reason, policy_hash: held.policy_hash };
  }
  return gate.byRules(proposed(call, context), before(context.state.history, callKey(held)));
}

/** A call that has been allowed cannot be held as well, so one that newer rules would hold has to be proposed again. */
function judgedAgain(allowed: Verdict, call: ToolCall, gate: Gatekeeper, context: Context): Judgement {
  const again = recheck(allowed, call, gate, context);
  if (again.decision !== 'hold' || allowed.code === 'HOLD_APPROVED') return again;
  return { decision: 'deny', code: 'ASK_AGAIN', reason: NEEDS_APPROVAL_NOW, policy_hash: again.policy_hash };
}

/** The verdict that takes back an allow which has not been sent, if a halt has come or the rules no longer allow it. */
export function revocationOf(
  allowed: Verdict,
  call: ToolCall,
  { gate, halt }: { gate: Gatekeeper; halt: Halt | undefined },
  context: Context,
): Verdict | undefined {
  const judgement = halt ? haltJudgement(halt, allowed) : judgedAgain(allowed, call, gate, context);
  if (judgement.decision !== 'deny') return undefined;
  const { warnings, shadow, gate_decision_id, rule_id, remote_rule, approver, tokens, ...recorded } = allowed;
  return { ...recorded, ...judgement, ...(allowed.settled_by && { settled_by: 'bridge' }), at: iso(context.now) };
}
