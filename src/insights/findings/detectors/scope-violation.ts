import { begins, type Detector, type Episodes, isFresh, MEASURED, ruleHitBy } from '../detector.js';

const SCOPE_RULES = /\.(?:scope_paths|requires_before|forbid_after|max_calls)$/;

/** Work outside the paths, the order or the counts that an SOP sets. */
export const scopeViolation: Detector<Episodes> = {
  initial: () => [],
  see(episodes, { call, at, evidence }) {
    const rule = isFresh(call) && ruleHitBy(SCOPE_RULES, call.judgement);
    if (!rule || !begins(episodes, rule.rule_id, at)) return undefined;
    const { tool } = call.record;
    const description = `${tool} ${rule.denied ? 'was denied as' : 'went'} out of scope. [${rule.rule_id}] ${rule.reason}`;
    return { severity: 'MEDIUM', ...MEASURED, subject: tool, description, evidence: [evidence] };
  },
};
