import { callKey } from '../../../journal/events.js';
import type { SeenCall } from '../detector-input.js';
import { begins, type Detector, type Episodes, MEASURED, ruleHitBy } from '../detector.js';
import type { Severity } from '../finding.js';

const ALLOWED_SETS = /\.(?:deny_tools|allow_tools|allow_commands|allow_harnesses)$/;
const HOOK_GATE_SETS = new Set(['TOOL_DISABLED', 'SERVER_BLOCKED', 'SERVER_NOT_ALLOWED', 'SERVER_NOT_APPROVED']);

function offence({ record, judgement, stopped }: SeenCall): [Severity, string] | undefined {
  if (!judgement) return undefined;
  if (record.event === 'verdict') {
    const isOutside = stopped && (HOOK_GATE_SETS.has(judgement.code) || ruleHitBy(ALLOWED_SETS, judgement));
    return isOutside ? ['HIGH', 'was denied, as it is outside the allowed set'] : undefined;
  }
  // Other denials are of calls that could not be read, and those fail by themselves.
  if (judgement.code === 'SOP_RULE') return ['CRITICAL', 'ran although the rules refuse it'];
  return judgement.decision === 'hold' && !record.approved
    ? ['HIGH', 'ran without the review that the rules ask for']
    : undefined;
}

/** A call outside the allowed set, and above all one that ran although the rules refuse it. */
export const unauthorizedTool: Detector<Episodes> = {
  initial: () => [],
  see(episodes, { call, overridden, at, evidence }) {
    // A call that a client approved has both an alert and an `observed` entry, in either order.
    const isNew = (key: string, severity: Severity): boolean => begins(episodes, `${severity} ${key}`, at);
    if (overridden) {
      const severity = overridden.held ? 'HIGH' : 'CRITICAL';
      if (!isNew(overridden.subject, severity)) return undefined;
      return { severity, ...MEASURED, description: overridden.message, evidence: [evidence] };
    }
    const found = call && offence(call);
    if (!found) return undefined;
    const [severity, what] = found;
    const { tool, event } = call.record;
    const { rule_id, code, reason } = call.judgement!;
    if (!begins(episodes, `${event} ${rule_id} ${tool}`, at)) return undefined;
    if (event === 'observed' && call.record.approved && !isNew(callKey(call.record), severity)) return undefined;
    const description = `${tool} ${what}. [${rule_id ?? code}] ${reason}`;
    return { severity, ...MEASURED, subject: tool, description, evidence: [evidence] };
  },
};
