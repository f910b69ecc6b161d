import { DELETES_RESOURCES, RESETS_DATABASE } from '../shell/actions/destructive.js';
import { likelyForm, withWords } from '../shell/actions/likely.js';
import { isDryRun, phraseTable } from '../shell/phrase-table.js';
import { type Command, setOf, type ShellReading } from '../shell/reading.js';
import { REMOVERS } from '../shell/removals.js';
import { mayBeUnlistedWrapper } from '../shell/wrappers/launches.js';
import { breaksRepository, deletionLosses } from './files.js';
import { gitLoss } from './git.js';
import type { Loss } from './names.js';
import { runsBySetting } from './settings.js';
import { runsUnknown } from './unknown.js';

const phraseLosses = phraseTable<Loss>({
  resources: DELETES_RESOURCES,
  database: RESETS_DATABASE,
  files: 'crontab -r',
  history: 'git-filter-repo !--analyze',
});

/** Programs that lose things, and whose name among another's arguments suggests that it will be run. */
const SUSPECTS = setOf('git rm find kubectl helm terraform');

const known = new WeakMap<ShellReading, ReadonlySet<Loss>>();

/** What a call's commands would lose. It is worked out once, however many rules ask. */
export function lossesOf(reading: ShellReading): ReadonlySet<Loss> {
  const cached = known.get(reading);
  if (cached) return cached;
  const found = new Set<Loss>();
  if (breaksRepository(reading)) found.add('history');
  if (runsBySetting(reading)) found.add('unknown');
  // With separators of its own, a line may cut a value into other words than the likely ones.
  const setsSeparators = reading.assignments.some((text) => /^IFS=./.test(text));
  for (const [at, written] of reading.commands.entries()) {
    const command = likelyForm(written) ?? written;
    if (runsUnknown(setsSeparators && written.name.splits ? written : command, reading.commands[at - 2]))
      found.add('unknown');
    addLosses(command, found);
    const wrapped = behindUnlistedWrapper(command);
    if (wrapped) addLosses(wrapped, found);
  }
  known.set(reading, found);
  return found;
}

function addLosses(command: Command, found: Set<Loss>): void {
  if (command.program === 'git') {
    const loss = gitLoss(command);
    if (loss) found.add(loss);
    return;
  }
  if (REMOVERS.has(command.program)) for (const loss of deletionLosses(command)) found.add(loss);
  for (const loss of phraseLosses(command))
    if (!isDryRun(command) && command.args.at(-1)?.text !== '--help') found.add(loss);
}

/** As in `retry 3 git reset --hard`. */
function behindUnlistedWrapper(command: Command): Command | undefined {
  const { program, args } = command;
  if (SUSPECTS.has(program) || !mayBeUnlistedWrapper(command)) return undefined;
  if (/^(?:install|add)$/.test(args[0]?.text ?? '')) return undefined;
  // `rm` is also a subcommand of many programs, which seldom take its `-rf`.
  const start = args.findIndex(
    ({ text }, at) => SUSPECTS.has(text) && (text !== 'rm' || /^-(?:rf|fr)$/.test(args[at + 1]?.text ?? '')),
  );
  return start < 0 ? undefined : withWords(command, args.slice(start));
}
