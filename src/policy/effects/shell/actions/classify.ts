import { Reader } from '../reader.js';
import type { ShellReading } from '../reading.js';
import { addArgumentActions, stringsIn } from './arguments.js';
import { likelyForm } from './likely.js';
import { addMentions } from './mentions.js';
import { type Action, ACTIONS } from './names.js';
import { phraseActions } from './phrases.js';
import { isPrivateKey, readsPrivateKey } from './private-keys.js';
import { dropsDatabase, isSqlClient, withoutOption, writesRows } from './sql.js';
import { isDisk, wipesDisk, wipesRoot } from './wipes.js';

const SHELL_TOOL = /(?:bash|shell|run_?command|execute_command|run_shell_command|terminal|execute|exec)$/i;
const NAMES: readonly Action[] = ACTIONS.map(({ name }) => name);
const OUR_OWN = NAMES.slice(NAMES.indexOf('wipe_root'));

export const isShellTool = (tool: string): boolean => SHELL_TOOL.test(tool);

/** A call's actions, without the `action:` prefix, in the order of `ACTIONS`. `reading` is `readShell(input)`. */
export function actionsOf(tool: string, input: Record<string, unknown>, reading: ShellReading | undefined): string[] {
  const found = new Set<Action>();
  const isShell = isShellTool(tool);
  const line = reading ?? (isShell ? readEveryString(input, found) : undefined);
  if (line) addLineActions(line, found);
  if (line && isShell) addMentions(line, found);
  addArgumentActions(tool, input, found);
  return found.size === 0 ? [] : (isShell ? NAMES : OUR_OWN).filter((name) => found.has(name));
}

/** A shell tool with no `command` keeps its line, or its SQL, under some other name. Prose is left out. */
function readEveryString(input: Record<string, unknown>, found: Set<Action>): ShellReading {
  const reader = new Reader();
  const { description, explanation, reason, ...rest } = input;
  for (const text of stringsIn(rest)) {
    if (reader.reading.cutShort) break;
    reader.read(text);
    if (writesRows(text, true)) found.add('db_write');
  }
  return reader.reading;
}

function addLineActions(reading: ShellReading, found: Set<Action>): void {
  const inputs = new Set<string>();
  const likely = reading.commands.map(likelyForm).filter((form) => form !== undefined);
  for (const command of likely.length ? [...reading.commands, ...likely] : reading.commands) {
    for (const action of phraseActions(command)) found.add(action);
    if (wipesRoot(command)) found.add('wipe_root');
    if (wipesDisk(command)) found.add('wipe_disk');
    if (readsPrivateKey(command)) found.add('private_key_read');
    if (!isSqlClient(command)) continue;
    const { program, args, stdin } = command;
    const statements = args.map(({ text }) => withoutOption(text));
    if (stdin && !inputs.has(stdin.text)) {
      inputs.add(stdin.text);
      statements.push(stdin.text);
    }
    if (statements.some((sql) => dropsDatabase(sql, program))) found.add('drop_database');
  }
  if (reading.writes.some((path) => isDisk(path))) found.add('wipe_disk');
  if (reading.reads.some(isPrivateKey)) found.add('private_key_read');
  if (reading.runsDownload) found.add('pipe_to_shell');
  if (reading.cutShort) found.add('unreadable_command');
}
