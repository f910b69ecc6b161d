import { messageOf } from '../../util/errors.js';
import { type CommandPattern, parseCommandPattern, runsCommand, runsOnly } from '../effects/shell/index.js';
import { BrokenRule, type Check, hit, miss, type Outcome, type Tuning } from './check.js';
import type { Facts } from './facts.js';

/** Beside the known shell tools, names that say the tool runs its `command`. */
const RUNNER = /(?:^|[_.-])(?:sh|ssh|run|cmd|command|script)$/i;

/** The keys whose holds `allow_commands` lifts. */
export const REVIEW_KEYS: readonly string[] = ['review_before', 'review_losses'];

const NO_LINE = miss('The call runs no command.');

const unreadable = (cause: string): Outcome => ({
  ...hit(`The command line cannot be checked (${cause}), so a person must approve it. A plainer line may pass.`),
  inDoubt: 'hold',
});

function patternToDeny(text: string): CommandPattern {
  try {
    return parseCommandPattern(text);
  } catch (error) {
    const words = text.toLowerCase().match(/[\w.-]+/g) ?? [];
    throw new BrokenRule(messageOf(error), undefined, ({ shell }) => words.some((word) => shell?.programs.has(word)));
  }
}

export function denyCommand(text: string, { holdsUnreadable }: Tuning): Check {
  const pattern = patternToDeny(text);
  const denied = hit(`The command "${text}" is not allowed, in any spelling. Do the work without it.`);
  const other = miss(`No command in the line is "${text}".`);
  return {
    effect: 'block',
    program: pattern.program,
    test({ shell }) {
      if (!shell) return NO_LINE;
      if (runsCommand(shell, pattern)) return denied;
      return holdsUnreadable && shell.opaque !== undefined ? unreadable(shell.opaque) : other;
    },
  };
}

export function readCommand(text: string): string {
  parseCommandPattern(text);
  return text;
}

export function allowCommands(commands: readonly string[]): Check {
  const patterns = commands.map((command) => parseCommandPattern(command));
  // Any other tool may ignore a `command` argument, which an agent could then add just to escape its hold.
  const covers = (facts: Facts): boolean =>
    (facts.effects.arguments.surelyRunsCommands || RUNNER.test(facts.call.tool)) &&
    facts.shell !== undefined &&
    facts.shell.opaque === undefined &&
    runsOnly(facts.shell, patterns);
  const readable = miss('The command line can be read.');
  return {
    effect: 'hold',
    excuses: { from: REVIEW_KEYS, covers },
    test({ shell }) {
      if (!shell) return NO_LINE;
      return shell.opaque === undefined ? readable : unreadable(shell.opaque);
    },
  };
}
