import { parse } from 'unbash';
import { Reader } from './reader.js';
import { type Command, setOf, type ShellReading } from './reading.js';
import { hasTerm, termsOf, termsOfCommand } from './terms.js';
import { gitSubcommand } from './wrappers/git.js';

/** An entry of `deny_commands` or `allow_commands`. */
export interface CommandPattern {
  /** In lower case, with no folder: one of `ShellReading.programs` whenever `runsCommand` holds. */
  readonly program: string;
  /** The program and its arguments as written, without quotes. */
  readonly words: readonly string[];
  readonly terms: readonly string[];
}

/** Under one of these, another's name is only an argument: `git stash push` is no `git push`. */
const GIT_SUBCOMMANDS = setOf(`add branch checkout clean commit config diff fetch grep help log merge pull push rebase
  remote reset restore rm show stash status switch tag worktree`);
/** Variables that change how a program reports, and never what runs. */
const HARMLESS = /^(?:(?:CI|NO_COLOR|FORCE_COLOR|TERM|TZ|LANG|LC_ALL|DEBUG|RUST_BACKTRACE|RUST_LOG)=|NODE_ENV=test$)/;
const NOWHERE = setOf('/dev/null /dev/stdout /dev/stderr');
/** Typographic dashes and quotes, an ellipsis, and characters that cannot be seen. */
const LOOKALIKE = /(?<!\p{L})[\u2010-\u2015\u2212\ufe63\uff0d]|[\u2010\u2011\u2018-\u201f\u2026\p{Cf}]|[^\S \t\n]/u;
/** As in Claude Code's permission lists. */
const TOOL_CALL = /^\w+\((.*?)(?::?\s*\*)?\)$/;

export function parseCommandPattern(text: string): CommandPattern {
  const refuse = (why: string): Error => new Error(`"${text}" ${why}`);
  const [, inner] = TOOL_CALL.exec(text) ?? [];
  if (inner) throw refuse(`names a tool around the command; write only "${inner}"`);
  const { commands, errors } = parse(text);
  if (errors?.[0]) throw refuse(`does not parse as a command: ${errors[0].message}`);
  const node = commands[0]?.command;
  if (!node) throw refuse('names no program');
  if (commands.length > 1 || node.type !== 'Command' || node.prefix.length > 0 || node.redirects.length > 0)
    throw refuse('must be one program and its words, with no pipe, list, redirection or assignment');

  const reader = new Reader();
  reader.read(text);
  const [command] = reader.reading.commands;
  if (!command?.program || command.name.computed || command.program.startsWith('-') || /\$\(|`/.test(text))
    throw refuse("must start with a program's name, and can hold no substitution");
  if (/\s/.test(command.program)) throw refuse('has quotes around several words; remove them');
  const fault = pastedFault(text, command);
  if (fault) throw refuse(fault);
  return {
    program: command.program.endsWith('-compose') ? command.family : command.program,
    words: [command.name, ...command.args].map((word) => word.text),
    terms: [...termsOf(command, false)],
  };
}

/** Why an entry that was written for another tool, or copied from a page, would match nothing here. */
function pastedFault(text: string, { name, args }: Command): string | undefined {
  const [lookalike] = LOOKALIKE.exec(text) ?? [];
  if (lookalike) {
    const code = lookalike.charCodeAt(0).toString(16).toUpperCase().padStart(4, '0');
    return `has the character U+${code}, which no shell takes for a plain dash, quote or space; type that part again`;
  }
  if (/^[$%>❯]$/.test(name.text)) return "starts with a shell's prompt; remove that";
  if (/\s\[-/.test(text)) return 'has an option in brackets, as a manual writes it; remove the brackets or the option';
  if (/\s--?\w[\w-]*[.:]$/.test(text)) return 'has punctuation after its last option; remove that';
  const words = [name, ...args];
  // A glob for all of a folder, as in `rm -rf /*`, is what the command itself would say.
  const wildcard = words.some(({ text, computed }) => computed && /[*?[]/.test(text.replace(/\/\.?\*$/, '')));
  if (wildcard || /\\[sb][+*]?|\.[*+]\s|^\^|\w\$$/.test(text.replace(/'[^']*'|"[^"]*"/g, '')))
    return 'has a wildcard or a regex, but entries have no wildcards: further arguments always match, so remove or quote it';
  if (words.some(({ text }) => /^(?:\.\.\.|\{\{.*\}\})$/.test(text)))
    return 'has a placeholder; remove it, since further arguments always match';
  return undefined;
}

/** Whether the line runs the pattern's program with all of its words, in any order and anywhere. */
export function runsCommand(reading: ShellReading, pattern: CommandPattern): boolean {
  if (!reading.programs.has(pattern.program)) return false;
  const { commands, terms } = usesOf(reading, pattern.program);
  const family = commands[0]?.family ?? '';
  return (
    pattern.terms.every((term) => hasTerm(terms, term, family)) && commands.some((command) => matches(command, pattern))
  );
}

/** The commands that run one program, and the terms of them all. */
interface Uses {
  readonly commands: readonly Command[];
  readonly terms: ReadonlySet<string>;
}

const knownUses = new WeakMap<ShellReading, Map<string, Uses>>();

/** Worked out once, so that many rules about one program do not each go through a long line. */
function usesOf(reading: ShellReading, program: string): Uses {
  const byProgram = knownUses.get(reading) ?? new Map<string, Uses>();
  const known = byProgram.get(program);
  if (known) return known;
  const commands = reading.commands.filter((command) => command.program === program || command.family === program);
  const terms = new Set<string>();
  for (const command of commands) for (const term of termsOfCommand(command)) terms.add(term);
  knownUses.set(reading, byProgram.set(program, { commands, terms }));
  return { commands, terms };
}

function matches(command: Command, { program, terms }: CommandPattern): boolean {
  const present = termsOfCommand(command);
  if (!terms.every((term) => hasTerm(present, term, command.family))) return false;
  if (program !== 'git' || !terms.some((term) => GIT_SUBCOMMANDS.has(term))) return true;
  const subcommand = gitSubcommand(command.args) ?? '';
  return !GIT_SUBCOMMANDS.has(subcommand) || terms.includes(subcommand);
}

/** Whether the line is known to do nothing but run commands that begin as one of the patterns does. */
export const runsOnly = (reading: ShellReading, patterns: readonly CommandPattern[]): boolean =>
  reading.opaque === undefined &&
  !reading.redefines &&
  reading.commands.length > 0 &&
  reading.writes.every((path) => NOWHERE.has(path)) &&
  reading.assignments.every((assignment) => HARMLESS.test(assignment)) &&
  reading.commands.every((command) => command.presumed || patterns.some((pattern) => lists(pattern, command)));

/** An entry such as `npx jest` lists the wrapper, and also the command whose name it spells out. */
function lists({ words }: CommandPattern, command: Command): boolean {
  for (let outer: Command | undefined = command; outer; outer = outer.wrapper) {
    if (outer.name.text !== words[0]) continue;
    const leading = [outer.name, ...outer.args.slice(0, words.length - 1)];
    if (leading.includes(command.name) && words.every((word, at) => leading[at]?.text === word)) return true;
  }
  return false;
}
