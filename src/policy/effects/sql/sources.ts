import type { Arguments } from '../arguments/read-arguments.js';
import { takesFiles } from '../paths/commands.js';
import { takesText } from '../paths/programs.js';
import { type Command, setOf, type ShellReading, type Word } from '../shell/reading.js';
import { clientSources, isSqlClient, postgresVariables } from './clients.js';
import { isSqlStatement } from './shape.js';
import { sourceOf, type SqlSource } from './statement.js';
import { serverTarget } from './target.js';

/** Bounds the work on a line. Starting a client counts as much as this many characters. */
const SOURCE_COST = 256;
const MAX_CHARACTERS = 300_000;

/** Stands for the sources past that bound. */
export const TOO_MUCH_SQL: SqlSource = { speaker: '', unknown: 'it has too much SQL' };

const STORES_TEXT = setOf('git gh apply_patch');

/** Any other program that is handed a whole statement, as `wrangler d1 execute` is, very likely executes it. */
function otherSources(command: Command, stdin: Word | undefined): SqlSource[] {
  const { program, args } = command;
  if (takesFiles(command) || STORES_TEXT.has(program)) return [];
  const sources: SqlSource[] = [];
  for (const [at, word] of (stdin ? [...args, stdin] : args).entries()) {
    if (!word.text.includes(' ')) continue;
    const [attached = '', option = args[at - 1]?.text ?? ''] = /^(--[\w-]+)=/.exec(word.text) ?? [];
    const text = word.text.slice(attached.length);
    if ((option === '--query' || !takesText(program, option)) && isSqlStatement(text))
      sources.push(sourceOf({ ...word, text }, program));
  }
  return sources;
}

/** The SQL that a call's arguments and commands hand to a database. */
export function sqlSourcesOf(
  args: Arguments,
  shell: ShellReading | undefined,
  commands: readonly Command[],
  inCode: readonly Word[],
): SqlSource[] {
  const sources = inCode.map((word) => sourceOf(word, ''));
  for (const text of args.texts('sql')) {
    const target = serverTarget('', { database: args.texts('dsn')[0] });
    sources.push({ text, speaker: args.tool.speaker, target });
  }
  if (!shell) return sources;
  let variables: ReadonlyMap<string, string> | undefined;
  // Many commands can share one long input.
  let inputs: Set<Word> | undefined;
  let characters = 0;
  for (const command of commands) {
    if (command.args.length === 0 && !command.stdin && shell.reads.length === 0) continue;
    const found = isSqlClient(command)
      ? clientSources(command, shell, (variables ??= postgresVariables(shell)))
      : otherSources(command, command.stdin && inputs?.has(command.stdin) ? undefined : command.stdin);
    if (command.stdin) (inputs ??= new Set()).add(command.stdin);
    for (const source of found) {
      sources.push(command.folder === undefined ? source : { ...source, folder: command.folder });
      characters += (source.text?.length ?? 0) + SOURCE_COST;
    }
    if (characters > MAX_CHARACTERS) return [...sources, TOO_MUCH_SQL];
  }
  return sources;
}
