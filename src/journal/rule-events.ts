import type { RuleSource } from '../policy/policy.js';

/** The text that a verdict's `policy_hash` stands for, with secrets masked. It is recorded once for each hash. */
export interface RuleSet extends RuleSource {
  readonly event: 'rule_set';
  readonly at: string;
  readonly policy_hash: string;
}

/** The processes that run one command, such as `serve`, now go by this rule set. */
export interface RulesChanged {
  readonly event: 'rules_changed';
  readonly at: string;
  readonly role: string;
  readonly policy_hash: string;
}

export type RuleEvent = RuleSet | RulesChanged;
