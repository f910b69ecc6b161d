import { Command } from 'commander';
import { findRuleSets, ruleSetsFold } from '../../core/rule-sets.js';
import { loadFold } from '../../journal/fold.js';
import type { RuleSet } from '../../journal/rule-events.js';
import { UserError } from '../../util/errors.js';
import { printable } from '../../util/printable.js';
import { withStore } from '../access/store.js';
import { printJson, printLine } from '../terminal/output.js';

function linesOf({ policy_hash, at, files, other_rules }: RuleSet): string[] {
  const others = other_rules.map(({ from, id, effect, text, when }) =>
    [`${from}: [${id}] ${effect} ${text}`, when].filter(Boolean).join(' when '),
  );
  return [
    `Rule set ${policy_hash}, first loaded at ${at}`,
    ...files.flatMap(({ name, text }) => ['', `==> ${name} <==`, ...text.trimEnd().split(/\r?\n/)]),
    ...(others.length > 0 ? ['', '==> Rules from elsewhere <==', ...others] : []),
  ];
}

export const command = new Command('show')
  .description("Print the rules that a verdict's policy_hash stands for, from the journal")
  .argument('<hash>', 'the hash, or its first few digits')
  .option('--json', 'print the result as JSON')
  .action(async (hash: string, { json }: { json?: boolean }) => {
    const [found, ...others] = await withStore(async (store) =>
      findRuleSets(store, (await loadFold(store, ruleSetsFold)).state, hash.toLowerCase()),
    );
    if (!found) throw new UserError('The store has no rule set with that hash.');
    if (others.length > 0) throw new UserError(`${others.length + 1} hashes begin with that. Give more of it.`);
    await (json ? printJson(found) : printLine(linesOf(found).map(printable).join('\n')));
  });
