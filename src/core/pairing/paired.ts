import type { Ruling } from '../../journal/events.js';
import type { Judgement } from '../../policy/judgement.js';
import type { Caller, Target } from '../call.js';
import { approversOf, stillNeeded } from '../holds/approvers.js';
import type { EarlierVerdict } from './recent-verdicts.js';

/** The hook gate sees the server's name in the tool's, so it has something to add unless it was told that before. */
export const coversHookGate = (earlier: EarlierVerdict | undefined, { server, tool }: Target): boolean =>
  earlier?.decision === 'allow' && earlier.askedHookGate && earlier.server === server && earlier.tool === tool;

/** How a record names the verdict that it takes up. */
export function pairingWith(earlier: EarlierVerdict): Pick<Ruling, 'paired_with' | 'paired_call'> {
  const { source, session_id, turn_id, source_event_id, tool_call_id, decision, at, trace_id } = earlier;
  return {
    paired_with: trace_id ?? turn_id,
    paired_call: { source, session_id, turn_id, source_event_id, tool_call_id, decision, at },
  };
}

/** A judgement of a call that another adapter has judged. A person's approval there lifts a hold here, and never a block. */
export function paired({ warnings, shadow, ...judgement }: Judgement, earlier: EarlierVerdict, caller: Caller): Ruling {
  const { decision, approver, approved_by, reason, noted } = earlier;
  const isNew = ({ rule_id }: { rule_id: string }): boolean => !noted.includes(rule_id);
  const [newWarnings, newShadow] = [warnings?.filter(isNew), shadow?.filter(isNew)];
  // This adapter may know more, such as that the approver is the very person who asked.
  const isMet = stillNeeded(judgement.quorums, approversOf(earlier), caller).length === 0;
  const isLifted = decision === 'allow' && approver && judgement.decision === 'hold' && isMet;
  return {
    ...judgement,
    ...(isLifted && { decision: 'allow', code: 'HOLD_APPROVED', approver, approved_by, reason }),
    ...(newWarnings?.length && { warnings: newWarnings }),
    ...(newShadow?.length && { shadow: newShadow }),
    ...pairingWith(earlier),
  };
}
