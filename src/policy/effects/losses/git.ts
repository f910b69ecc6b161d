import { gitOptionSettings, type Setting } from '../git-settings.js';
import { byName, type SplitArguments, splitArguments } from '../operands.js';
import { abbreviating, type OptionSyntax } from '../shell/options.js';
import type { Command, Word } from '../shell/reading.js';
import { gitWords } from '../shell/wrappers/git.js';
import type { Loss } from './names.js';

/** A subcommand's arguments. */
interface Given extends SplitArguments {
  /** Whether one of these options is given, and no later `--no-` form takes it back. */
  readonly has: (...spellings: string[]) => boolean;
}

interface Subcommand {
  readonly syntax: OptionSyntax;
  loss(given: Given): Loss | undefined;
}

const losing =
  (loss: Loss) =>
  (valued: string, switches: string, when: (given: Given) => boolean): Subcommand => ({
    syntax: abbreviating(valued, `${switches} ${switches.replaceAll('--', '--no-')}`),
    loss: (given) => (when(given) ? loss : undefined),
  });
const discards = losing('uncommitted');
const dropsHistory = losing('history');

const forced = ({ has }: Given): boolean => has('-f', '--force');
const dryRun = ({ has }: Given): boolean => has('-n', '--dry-run');
const verbIs = ({ operands }: Given, ...verbs: string[]): boolean => verbs.includes(operands[0]?.text ?? '');

/** Few branches are called so. `release/1.x` is one. */
const LOOKS_LIKE_PATH = /^[.:/]|[*?]|\/$|\.(?!x$)[a-z]{1,4}$/;
const PATCH_VALUED = '--conflict --pathspec-from-file -U --unified --inter-hunk-context';

function checksOutPaths(given: Given): boolean {
  const { has, operands, afterDashes } = given;
  // The first five cannot be used with paths, and the last two only settle a conflict.
  if (has('-b') || has('-B') || has('--orphan') || has('-t', '--track') || has('-d', '--detach')) return false;
  if (has('--ours') || has('--theirs')) return false;
  const named = afterDashes.length > 0 || operands.length > 1 || LOOKS_LIKE_PATH.test(operands[0]?.text ?? '');
  return named || has('--pathspec-from-file');
}

/** Unless only the index is asked for, it overwrites the working tree. */
function restoresFiles({ has, operands, options }: Given): boolean {
  const chosen = options.some(([option]) => /^(?:-[SW]|--(?:no-)?(?:staged|worktree))$/.test(option));
  const named = operands.length > 0 || has('--pathspec-from-file') || has('-p', '--patch');
  return named && (!chosen || has('-W', '--worktree'));
}

/** `--force-with-lease` is left alone, since it overwrites only commits that the pusher has seen. */
const overwritesRemote = (given: Given): boolean =>
  forced(given) ||
  given.has('-d', '--delete') ||
  given.has('--mirror') ||
  given.has('--prune') ||
  given.operands.some(({ text }) => /^\+|^:.|:\+/.test(text));

const SUBCOMMANDS = byName<Subcommand>({
  reset: discards('', '--hard --merge', ({ has }) => has('--hard') || has('--merge')),
  checkout: discards(
    `-b -B --orphan ${PATCH_VALUED}`,
    '--force --track --detach --ours --theirs',
    (given) => forced(given) || checksOutPaths(given),
  ),
  switch: discards(
    '-c -C --create --force-create --orphan --conflict',
    '--force --discard-changes',
    (given) => forced(given) || given.has('--discard-changes'),
  ),
  restore: discards(`-s --source ${PATCH_VALUED}`, '--staged --worktree --patch', restoresFiles),
  clean: discards(
    '-e --exclude',
    '--dry-run --interactive',
    (given) => !dryRun(given) && !given.has('-i', '--interactive'),
  ),
  rm: discards('', '--force --cached --dry-run', (given) => forced(given) && !given.has('--cached') && !dryRun(given)),
  stash: discards('-m --message', '', (given) => verbIs(given, 'drop', 'clear')),
  worktree: discards('', '--force', (given) => verbIs(given, 'remove') && forced(given)),
  submodule: discards('', '--force', (given) => verbIs(given, 'deinit', 'update') && forced(given)),
  'checkout-index': discards('', '--force', forced),
  'read-tree': discards('', '--reset', ({ has }) => has('--reset') && has('-u')),
  // Whatever was done about the conflicts goes too.
  'merge rebase cherry-pick revert am': discards('-m --message', '--abort', ({ has }) => has('--abort')),

  push: dropsHistory(
    '-o --push-option --repo --receive-pack --exec',
    '--force --delete --mirror --prune --dry-run',
    (given) => overwritesRemote(given) && !dryRun(given),
  ),
  branch: dropsHistory('-u --set-upstream-to', '--force', (given) => given.has('-D') || forced(given)),
  tag: dropsHistory(
    '-m -F -u --message --file',
    '--force --delete',
    (given) => given.has('-d', '--delete') || forced(given),
  ),
  reflog: dropsHistory('', '--dry-run', (given) => verbIs(given, 'delete', 'expire', 'drop') && !dryRun(given)),
  'update-ref': dropsHistory('-m', '', ({ has }) => has('-d')),
  gc: dropsHistory('', '--prune', ({ has }) => has('--prune')),
  prune: dropsHistory('', '--dry-run', (given) => !dryRun(given)),
  'filter-branch filter-repo': dropsHistory(
    '',
    '--dry-run --analyze',
    ({ has }) => !has('--dry-run') && !has('--analyze'),
  ),
});

export const mayLose = (subcommand: Word): boolean => SUBCOMMANDS.has(subcommand.text);

/** A remote's settings can say what a push's own arguments do. */
function asPushArgument([key, value]: Setting): Word[] {
  if (/^remote\..+\.mirror$/i.test(key) && !/^(?:false|no|off|0)$/i.test(value)) return [{ text: '--mirror' }];
  return /^remote\..+\.push$/i.test(key) ? [{ text: value }] : [];
}

/** What a git command loses, by git's manual. */
export function gitLoss(command: Command): Loss | undefined {
  const [name, ...given] = gitWords(command.args);
  const rest = name?.text === 'push' ? [...gitOptionSettings(command).flatMap(asPushArgument), ...given] : given;
  const subcommand = SUBCOMMANDS.get(name?.text ?? '');
  if (!subcommand) return undefined;
  const read = splitArguments(rest, subcommand.syntax);
  const names = read.options.map(([option]) => option);
  const has = (...spellings: string[]): boolean => {
    const undone = `--no-${spellings.at(-1)?.slice(2)}`;
    return names.findLastIndex((option) => spellings.includes(option)) > names.lastIndexOf(undone);
  };
  return has('-h', '--help') || has('--version') ? undefined : subcommand.loss({ ...read, has });
}
