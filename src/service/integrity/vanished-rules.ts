import { findRuleSets, ruleSetsFold } from '../../core/rule-sets.js';
import type { JournalReader } from '../../journal/journal.js';
import type { Views } from '../../journal/views.js';
import type { LocalRules } from '../../policy/sop-folder.js';
import { isUnfilled, PUT_RULES_BACK } from '../../policy/vanished-rules.js';
import { UserError } from '../../util/errors.js';

/**
 * A new process has no last good rules to keep, so it asks the journal whether there were any. With no folder, only its own
 * command's rules count, since a command that goes by Intutic alone may share a store with one that has files.
 */
export async function refuseVanishedRules(
  journal: JournalReader,
  views: Views,
  { dir, local, role = '' }: { dir: string | undefined; local: LocalRules; role?: string },
): Promise<void> {
  if (!isUnfilled(dir, local)) return;
  const { state } = await views.of(ruleSetsFold);
  const hashPrefix = dir === undefined ? state.inForce[role] : '';
  if (hashPrefix === undefined) return;
  const [file] = (await findRuleSets(journal, state, hashPrefix)).flatMap(({ files }) => files);
  if (!file) return;
  const what = dir === undefined ? 'No rules folder was found' : `The rules folder ${dir} has no rule file`;
  throw new UserError(`${what}, but this store's calls were judged by files such as ${file.name}. ${PUT_RULES_BACK}`);
}
