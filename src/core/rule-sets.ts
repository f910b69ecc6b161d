import { mapText } from '../journal/erasure/fields.js';
import { advance, type Fold } from '../journal/fold.js';
import type { Journal, JournalReader, Snapshot } from '../journal/journal.js';
import type { RuleSet } from '../journal/rule-events.js';
import { maskText } from '../scanning/secrets/mask-text.js';
import type { Gatekeeper } from './gatekeeper.js';
import { iso } from './records.js';

export interface RuleSets {
  /** By hash, the entry that has each set's text. */
  readonly recorded: Record<string, number>;
  /** By command, the hash of the set in force. */
  readonly inForce: Record<string, string>;
}

export const ruleSetsFold: Fold<RuleSets> = {
  name: 'rule-sets/1',
  events: ['rule_set', 'rules_changed'],
  initial: () => ({ recorded: {}, inForce: {} }),
  evolve({ recorded, inForce }, { seq, event }) {
    if (event.event === 'rule_set') recorded[event.policy_hash] = seq;
    else if (event.event === 'rules_changed') inForce[event.role] = event.policy_hash;
  },
};

/** Journals the rules' text, unless the store has it. It is committed no later than any append that is made after the call. */
export async function recordRuleSet(journal: Journal, view: Snapshot<RuleSets>, gate: Gatekeeper): Promise<void> {
  const { policyHash: policy_hash, source } = gate;
  if (!source || policy_hash in view.state.recorded) return;
  const text = mapText(source(), maskText);
  await journal.appendExclusively(async (reader) => {
    const { state } = await advance(reader, ruleSetsFold, structuredClone(view));
    return policy_hash in state.recorded ? [] : [{ event: 'rule_set', at: iso(Date.now()), policy_hash, ...text }];
  });
}

/** The sets whose hash begins with `prefix`. */
export async function findRuleSets(journal: JournalReader, { recorded }: RuleSets, prefix: string): Promise<RuleSet[]> {
  const found: RuleSet[] = [];
  for (const [hash, seq] of Object.entries(recorded)) {
    if (!hash.startsWith(prefix)) continue;
    for await (const { event } of journal.read({ afterSeq: seq - 1, beforeSeq: seq + 1 }))
      if (event.event === 'rule_set') found.push(event);
  }
  return found;
}
