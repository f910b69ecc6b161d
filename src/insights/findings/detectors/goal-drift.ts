import { begins, type Detector, type Episodes, guessed, isFresh, ruleHitBy } from '../detector.js';

const PLAN_RULES = /\.plan_steps$/;

/** A run that leaves the plan which an SOP declares. A plan names steps and not a goal, so this is only a sign. */
export const goalDrift: Detector<Episodes> = {
  initial: () => [],
  see(episodes, { call, at, evidence }) {
    const rule = isFresh(call) && ruleHitBy(PLAN_RULES, call.judgement);
    if (!rule || !begins(episodes, rule.rule_id, at)) return undefined;
    const description = `The run left its plan. [${rule.rule_id}] ${rule.reason}`;
    return { severity: 'MEDIUM', ...guessed(0.7), subject: call.record.tool, description, evidence: [evidence] };
  },
};
