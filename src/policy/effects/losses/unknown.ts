import { TAKES_VALUE } from '../shell/find.js';
import { type Command, isOption, PLACEHOLDER, setOf, type Word } from '../shell/reading.js';
import { isHandedInput } from '../shell/wrappers/each.js';
import { gitWords } from '../shell/wrappers/git.js';
import { launchesOf } from '../shell/wrappers/launches.js';
import { mayLose } from './git.js';

/** A variable or a substitution, and nothing else. */
const BARE = /^\$(?:\w+|\{_\}|[@*])$/;
/** What a pipe or a substitution gives. It is `$_` once a line that holds it has been parsed again. */
const INPUT = /\$\{_\}|\$_(?!\w)/;
/** They name a program, and never hold a line. */
const PROGRAM_VARIABLE = /^\$(?:SHELL|EDITOR|VISUAL|PAGER|MAKE)$/;
const TAKES_SETUP = setOf('eval source .');
/** Subcommands by which version managers and their like print settings for a shell to take in. */
const PRINTS_SETUP = setOf('init env shellenv hook activate export completion completions docker-env shell.bash');

const holdsInput = ({ text }: Word): boolean => INPUT.test(text);
const isInput = ({ text }: Word): boolean => text === PLACEHOLDER || text === '$_';

/** As in `eval "$(pyenv init -)"`, with nothing added to it. */
const takesSetup = (wrapper: Command | undefined, source: Command | undefined): boolean =>
  wrapper !== undefined &&
  source !== undefined &&
  TAKES_SETUP.has(wrapper.program) &&
  wrapper.args.length === 1 &&
  !source.args.some(holdsInput) &&
  (/^(?:ssh-agent|dircolors)$/.test(source.program) || PRINTS_SETUP.has(source.args[0]?.text ?? ''));

/**
 * Whether text that the line does not show decides what a command is, as in `eval "$X"` or `cat x | sh`.
 * `$PYTHON a.py` and `sh -c "ls $DIR"` say enough. `source` is the command that stands just before its wrapper.
 */
export function runsUnknown(command: Command, source: Command | undefined): boolean {
  const { name, args, program, stdin, wrapper } = command;
  if (BARE.test(name.text)) {
    if (PROGRAM_VARIABLE.test(name.text) || (isInput(name) && takesSetup(wrapper, source))) return false;
    // A function that passes its arguments on is no more than a wrapper.
    if (/[@*]/.test(name.text) && !wrapper) return false;
    return args.length === 0 || isHandedInput(command) || (isInput(name) && TAKES_SETUP.has(wrapper?.program ?? ''));
  }
  if (INPUT.test(program) || (program.includes('$') && isHandedInput(command))) return true;
  if (!args.some(holdsInput) && !(stdin && isInput(stdin))) return false;
  const handed = isHandedInput(command);
  if (handed && args.some((word) => isOption(word) && INPUT.test(word.text.split('=', 1).join('')))) return true;
  // Input at the end of a search, and not as a test's value, may be `-delete`.
  if (program === 'find' && handed && isInput(args.at(-1) ?? name) && !TAKES_VALUE.test(args.at(-2)?.text ?? ''))
    return true;
  if (program === 'git') {
    // The word after a subcommand is its verb or its first option, as in `stash drop` and `reset --hard`.
    const [subcommand, first] = gitWords(args);
    return (
      subcommand !== undefined && (isInput(subcommand) || (handed && mayLose(subcommand) && isInput(first ?? name)))
    );
  }
  // Input that is pasted into a program's text can say anything in it.
  const decides = handed ? holdsInput : isInput;
  return (
    launchesOf(command)?.some(
      (launch) => 'word' in launch && (handed || launch.kind === 'code') && decides(launch.word),
    ) === true
  );
}
