// How command-line clients are given SQL and told which database to send it to, from their manuals.
import { byName, isGiven, type SplitArguments, splitArguments, valuesOf } from '../operands.js';
import { type Command, joinWords, PLACEHOLDER, setOf, type ShellReading, type Word } from '../shell/reading.js';
import { sourceOf, type SqlSource } from './statement.js';
import { serverTarget } from './target.js';

type Variables = ReadonlyMap<string, string>;

interface Client {
  /** Options whose value is SQL. */
  readonly sql: string;
  /** Options whose value is a file of SQL. */
  readonly files?: string;
  /** Other options that take a value. */
  readonly valued?: string;
  /** Whether it loads a file that its operands name. */
  loads?(split: SplitArguments): boolean;
  /** Its first operand is the database's file. */
  readonly opensFile?: true;
  /** The SQL among its operands. */
  operands?(operands: readonly Word[]): readonly Word[];
  target?(split: SplitArguments, variables: Variables): string | undefined;
}

const last = (split: SplitArguments, ...names: string[]): string | undefined => valuesOf(split, ...names).at(-1)?.text;

/** The PG… variables that a line sets, each once. A reading does not say for which command, so there must be one. */
export function postgresVariables({ assignments, commands }: ShellReading): Variables {
  const variables = new Map<string, string>();
  const isShared = commands.filter(isSqlClient).length > 1;
  for (const assignment of assignments) {
    const [, name, value = ''] = /^(PG[A-Z]+)=([^]*)/.exec(assignment) ?? [];
    if (name) variables.set(name, isShared || variables.has(name) ? PLACEHOLDER : value);
  }
  return variables;
}

function postgresTarget(split: SplitArguments, variables: Variables): string | undefined {
  if (variables.has('PGHOSTADDR') || variables.has('PGSERVICE')) return undefined;
  return serverTarget('postgres', {
    host: last(split, '-h', '--host') ?? variables.get('PGHOST'),
    port: last(split, '-p', '--port') ?? variables.get('PGPORT'),
    database: last(split, '-d', '--dbname') ?? split.operands[0]?.text ?? variables.get('PGDATABASE'),
  });
}

const POSTGRES = '-h --host -p --port -d --dbname -U --username -v --set --variable -o --output -F -P -L -R -T';
const MYSQL = '-h --host -P --port -D --database -u --user -S --socket';

const mysqlTarget = (split: SplitArguments, database = split.operands[0]?.text): string | undefined =>
  serverTarget('mysql', {
    host: last(split, '-h', '--host'),
    port: last(split, '-P', '--port'),
    database: last(split, '-D', '--database') ?? database,
  });

const dropDatabase = (name: Word | undefined): Word[] =>
  name ? [{ text: `DROP DATABASE "${name.text.replaceAll('"', '')}"` }] : [];

const CLIENTS = byName<Client>({
  'psql pgcli': { sql: '-c --command', files: '-f --file', valued: POSTGRES, target: postgresTarget },
  dropdb: { sql: '', valued: POSTGRES, operands: ([name]) => dropDatabase(name), target: postgresTarget },
  pg_restore: {
    sql: '',
    valued: POSTGRES,
    loads: (split) => isGiven(split, '-d', '--dbname'),
    target: postgresTarget,
  },
  'mysqlimport mariadb-import': {
    sql: '',
    valued: MYSQL,
    loads: ({ operands }) => operands.length > 1,
    target: (split) => mysqlTarget(split),
  },
  'mysql mariadb mycli': { sql: '-e --execute --init-command', valued: MYSQL, target: (split) => mysqlTarget(split) },
  'mysqladmin mariadb-admin': {
    sql: '',
    valued: MYSQL,
    operands: ([verb, name]) => (verb?.text === 'drop' ? dropDatabase(name) : []),
    target: (split) => mysqlTarget(split, split.operands[1]?.text),
  },
  'sqlite3 sqlite duckdb': {
    sql: '-cmd -c',
    files: '-init',
    opensFile: true,
    valued: '-separator -newline -nullvalue',
    operands: (operands) => operands.slice(1),
    target: ({ operands: [file] }) =>
      file && !file.computed && !/(?:^|\/)\.\.\//.test(file.text) ? `sqlite:${file.text}` : undefined,
  },
  sqlcmd: { sql: '-Q -q', files: '-i', valued: '-S -U -P -d' },
  'usql cockroach cqlsh': { sql: '-c --command -e --execute', files: '-f --file' },
  'clickhouse clickhouse-client snowsql snow': { sql: '-q --query', files: '-f --filename --queries-file' },
  bq: {
    sql: '',
    operands: ([verb, ...words]) => (verb?.text === 'query' && words.length > 0 ? [joinWords(words)] : []),
  },
});

export const isSqlClient = ({ program }: Command): boolean => CLIENTS.has(program);

/** A client's own commands that only show something or set how it prints. */
const HARMLESS =
  /^[ \t]*(?:\\(?:d\w*\+?|l\+?|list|x|a|t|q|timing|pset|conninfo|echo|set|c|connect)|\.(?:tables|schema|indexes|databases|dump|headers?|mode|width|timer|quit|exit))(?:[ \t][^\n;'`\\]*)?(?:;[ \t]*)?$/gm;
const SWITCHES_DATABASE = /\\(?:c|connect|r|u)\b|(?:^|;)[ \t]{0,99}(?:\.open|use|connect|attach)\s/im;

/** What a client is given to execute. Empty if the command is no client, or is given nothing. */
export function clientSources(command: Command, shell: ShellReading, variables: Variables): SqlSource[] {
  const { program: speaker, args, stdin } = command;
  const client = CLIENTS.get(speaker);
  if (!client) return [];
  // MySQL's password is attached to its option, and must not be read as more options.
  const words = /^m/.test(speaker) ? args.filter(({ text }) => !/^-p/.test(text)) : args;
  const split = splitArguments(words, setOf(`${client.sql} ${client.files ?? ''} ${client.valued ?? ''}`));
  const given = [...valuesOf(split, ...client.sql.split(' ')), ...(client.operands?.(split.operands) ?? [])];
  const texts = stdin ? [...given, stdin] : given;
  const target = texts.some(({ text }) => SWITCHES_DATABASE.test(text)) ? undefined : client.target?.(split, variables);
  const sources = texts.map(({ text, computed }) =>
    sourceOf({ text: text.replace(HARMLESS, '').replace(/\\G(?=\s{0,99}(?:;|$))/gm, ';'), computed }, speaker, target),
  );
  const files = client.files?.split(' ') ?? [];
  const readsFile =
    client.loads?.(split) ||
    (isGiven(split, ...files) && last(split, ...files) !== '-') ||
    (texts.length === 0 && shell.reads.length > 0);
  if (readsFile) sources.push({ speaker, target, unknown: 'its SQL is in a file' });
  const [file] = client.opensFile ? split.operands : [];
  return file && file.text !== ':memory:' ? sources.map((source) => ({ ...source, file })) : sources;
}
