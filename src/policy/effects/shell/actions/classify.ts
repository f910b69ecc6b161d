import { withoutRepeats } from '../../own-commands.js';
import { dropsDatabase } from '../../sql/drop-database.js';
import { type Command, setOf, type ShellReading } from '../reading.js';
import { likelyForm } from './likely.js';
import type { Action } from './names.js';
import { phraseActions } from './phrases.js';
import { isPrivateKey, readsPrivateKey } from './private-keys.js';
import { isDisk, removesAbsolutePath, wipesDisk, wipesRoot } from './wipes.js';

const DATABASE_CLIENTS = setOf(`psql pgcli mysql mariadb mycli sqlite3 duckdb sqlcmd usql clickhouse clickhouse-client
  cockroach cqlsh snowsql mongo mongosh influx`);

/** An argument without the option that it is attached to, as in `-e"DROP …"`. */
const withoutOption = (text: string): string => text.replace(/^(?:--[\w-]+=|-[a-zA-Z]*?[ceqQ])/, '');

/** Adds the actions that the programs of a line and their subcommands name. */
export function addLineActions(reading: ShellReading, found: Set<Action>): void {
  let inputs: Set<string> | undefined;
  const commands = withoutRepeats(reading.commands);
  const likely: Command[] = [];
  for (const command of commands) {
    const form = likelyForm(command);
    if (form) likely.push(form);
  }
  for (const command of likely.length ? [...commands, ...likely] : commands) {
    for (const action of phraseActions(command)) found.add(action);
    if (wipesRoot(command)) found.add('wipe_root');
    if (removesAbsolutePath(command)) found.add('destroy');
    if (wipesDisk(command)) found.add('wipe_disk');
    if (readsPrivateKey(command)) found.add('private_key_read');
    if (!DATABASE_CLIENTS.has(command.program)) continue;
    const { program, args, stdin } = command;
    const statements = args.map(({ text }) => withoutOption(text));
    if (stdin && !inputs?.has(stdin.text)) {
      (inputs ??= new Set()).add(stdin.text);
      statements.push(stdin.text);
    }
    if (statements.some((sql) => dropsDatabase(sql, program))) found.add('drop_database');
  }
  if (reading.writes.some((path) => isDisk(path))) found.add('wipe_disk');
  if (reading.reads.some(isPrivateKey)) found.add('private_key_read');
  if (reading.runsDownload) found.add('pipe_to_shell');
  if (reading.cutShort) found.add('unreadable_command');
}
