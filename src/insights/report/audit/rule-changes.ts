import type { Journal } from '../../../journal/journal.js';
import { newestEntry } from '../../../journal/newest-entry.js';
import type { RulesChanged, RuleSet } from '../../../journal/rule-events.js';

const OTHER_RULES = 'the built-in, pack or remote rules';

/** Each file's text by its name. Undefined if the journal lacks the set. */
async function textsOf(journal: Journal, hash: string): Promise<Map<string, string> | undefined> {
  const filter = { events: ['rule_set'], contains: hash } as const;
  const found = await newestEntry(journal, filter, (event) => (event as RuleSet).policy_hash === hash);
  if (!found) return undefined;
  const { files, other_rules } = found.event as RuleSet;
  return new Map([...files.map(({ name, text }) => [name, text] as const), [OTHER_RULES, JSON.stringify(other_rules)]]);
}

/** Which files differ from the set that the same command went by before. */
export async function ruleChanges(journal: Journal, seq: number, { role, policy_hash }: RulesChanged): Promise<string> {
  const filter = { events: ['rules_changed'], beforeSeq: seq } as const;
  const earlier = await newestEntry(journal, filter, (event) => (event as RulesChanged).role === role);
  const before = earlier && (await textsOf(journal, (earlier.event as RulesChanged).policy_hash));
  const after = await textsOf(journal, policy_hash);
  if (!after) return `for ${role}`;
  const names = [...after.keys()];
  const groups: Record<string, string[]> = before
    ? {
        added: names.filter((name) => !before.has(name)),
        changed: names.filter((name) => before.has(name) && before.get(name) !== after.get(name)),
        removed: [...before.keys()].filter((name) => !after.has(name)),
      }
    : { with: names.filter((name) => name !== OTHER_RULES) };
  const parts = Object.entries(groups).flatMap(([how, files]) =>
    files.length > 0 ? `${how} ${files.join(', ')}` : [],
  );
  return [`for ${role}`, ...parts].join('; ');
}
