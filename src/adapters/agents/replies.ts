import { agentReason, refusalText } from '../../core/gatekeeper.js';
import { holdNotice } from '../../core/holds/repeatable.js';
import type { Ruling, Verdict } from '../../journal/events.js';
import type { DecideReply } from './protocol.js';

const isHold = (ruling: Ruling): ruling is Verdict => ruling.decision === 'hold';

/** As much of a verdict as its agent may know. A hold must be the recorded verdict. */
export function replyOf(ruling: Ruling, callId: string): DecideReply {
  const { decision, code, opaque, hold_id, expires_at, settled_by, incident_id, policy_hash } = ruling;
  const why = opaque
    ? { reason: agentReason(ruling) }
    : { rule_id: ruling.rule_id, reason: ruling.reason, warnings: ruling.warnings };
  const message = isHold(ruling) ? holdNotice(ruling) : decision === 'deny' ? refusalText(ruling) : undefined;
  return {
    decision,
    code,
    call_id: callId,
    ...why,
    message,
    hold_id,
    expires_at,
    settled_by,
    incident_id,
    policy_hash,
  };
}
