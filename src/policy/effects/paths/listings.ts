// Programs that only print names. What they look for is read once the line hands names on, as in `fd .env | xargs cat`.
import { byName, isGiven, splitArguments, valuesOf } from '../operands.js';
import { type Command, literal, setOf, type Word } from '../shell/reading.js';
import { FD_EXEC } from '../shell/wrappers/each.js';
import { gitWords } from '../shell/wrappers/git.js';

const FD_VALUED = setOf('-e --extension -E --exclude -t --type -d --max-depth');
const GREP_VALUED = setOf('-e --regexp -m --max-count');

/** The plainest names that a regex finds. */
const namesFor = ({ text }: Word): Word[] =>
  text.split('|', 16).map((branch) => literal(branch.replace(/\.\*|[\^\\$()]/g, '')));

export function soughtByFd(args: readonly Word[]): Word[] {
  const end = args.findIndex(({ text }) => FD_EXEC.test(text));
  const split = splitArguments(end < 0 ? args : args.slice(0, end), FD_VALUED);
  const extensions = valuesOf(split, '-e', '--extension').map(({ text }) => literal(`*.${text}`));
  return [...split.operands.flatMap(namesFor), ...extensions];
}

const LISTERS = byName<(args: readonly Word[]) => readonly Word[]>({
  'fd fdfind': soughtByFd,
  'locate plocate mdfind': (args) => splitArguments(args, setOf('-d -l -n')).operands.flatMap(namesFor),
  'realpath readlink': (args) => splitArguments(args, setOf('--relative-to')).operands,
  git(args) {
    const [subcommand, ...rest] = gitWords(args);
    return /^(?:ls-files|check-ignore)$/.test(subcommand?.text ?? '')
      ? splitArguments(rest, setOf('-x --exclude')).operands
      : [];
  },
});

const listsNames = ({ family, args }: Command): boolean =>
  /^(?:ls|find|fd|fdfind|locate)$/.test(family) || args.some(({ text }) => text === 'ls-files' || text === '--files');

/** As in `ls -a | grep .env`. */
function keptByGrep({ args }: Command): Word[] {
  const split = splitArguments(args, GREP_VALUED);
  if (isGiven(split, '-v', '--invert-match')) return [];
  return [...valuesOf(split, '-e', '--regexp'), ...split.operands.slice(0, 1)].flatMap(namesFor);
}

/** The names that a command looks for. `previous` is the command before it on the line. */
export function soughtBy(command: Command, previous: Command | undefined): readonly Word[] {
  const filters = /^(?:[ef]?grep|rg)$/.test(command.family) && command.stdin && previous && listsNames(previous);
  return filters ? keptByGrep(command) : (LISTERS.get(command.family)?.(command.args) ?? []);
}
