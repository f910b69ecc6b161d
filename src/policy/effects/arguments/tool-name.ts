import { setOf } from '../shell/reading.js';

/** What a tool's name, and its server's, tell of what it does with its arguments. */
export interface ToolProfile {
  /** Both names, in snake case. */
  readonly speaker: string;
  /** It surely runs the command that it is given. */
  readonly isShell: boolean;
  /** Its name is that of a shell or a terminal, so whatever text it is given is a command line. */
  readonly onlyRunsLines: boolean;
  readonly runsCode: boolean;
  readonly isEditor: boolean;
  readonly fetches: boolean;
  readonly posts: boolean;
  readonly dropsDatabase: boolean;
  readonly speaksMongo: boolean;
  /** It looks for the text that it is given, or checks it, and runs none of it. */
  readonly searches: boolean;
  /** How surely a query given to it is SQL. */
  readonly sql: 'surely' | 'likely' | undefined;
  /** The paths that it is given are changed. */
  readonly changes: boolean;
  /** It changes a file even if no argument names one. */
  readonly alwaysChanges: boolean;
  readonly transfers: 'moves' | 'copies' | undefined;
  /** It shows or sends on what is in a file. */
  readonly showsFiles: boolean;
  /** The command that a tool such as `docker` or `run_git_push` is named after. */
  readonly commandWords: readonly string[];
  /** The first of those is a well-known program. */
  readonly wrapsProgram: boolean;
}

const LINES =
  /(?:bash|shell|terminal|(?:run|exec|execute|shell|bash|terminal|ssh)_?(?:commands?|cmd)|shell_call|write_stdin|start_process|interact_with_process|send_keys?_to_terminal)$|^(?:z?sh|ssh)$/;
const EXECUTES = /(?:execute|exec)$/;
const CODE =
  /python|java_?script|type_?script|jupyter|interpreter|(?:^|_)(?:py|js|node|ruby|perl|repl|code|eval|evaluate|cell)(?:_|$)/;
/** Not inside other words, such as `research`, `global` and `information`. */
const SEARCHES =
  /(?<!(?:^|_)re|open_?|elastic_?)search|grep|(?:^|_)(?:glob|find|lookup|docs|explain|(?:es|py|sql)?lint|format|validate)(?:t?er)?(?:_|$)/;
const SURELY_SQL =
  /(?<!no)sql|postgres|maria|big_?query|snowflake|duckdb|clickhouse|redshift|athena|trino|(?:^|_)pg(?:_|$)|(?:^|_)(?:run|execute|exec|read|write)_query$/;
const LIKELY_SQL = /database|mongo|supabase|warehouse|migration|(?:^|_)(?:db|query)(?:_|$)/;
const FETCHES =
  /fetch|http|curl|request|brows|navigate|scrape|crawl|download|webhook|(?:^|_)(?:url|goto|visit|ping|ssh|connect)(?:_|$)/;
const CHANGES =
  /(?:^|_)(?:write|edit|editor|multiedit|patch|replace|append|create|touch|delete|remove|rm|move|mv|rename|copy|cp|mkdir|rmdir|chmod)(?:_|$|file|dir)|(?:^|_)(?:insert|save|update|put|push|format)_?(?:files?|notebook|content|$)/;
const ALWAYS_CHANGES =
  /(?:^|__)(?:write|edit|multi_?edit|apply_patch|str_replace|notebook_?edit|rename)$|(?:write|edit|create|delete|remove|rm|move|rename)_?files?$/;
const SHOWS =
  /(?:^|[^a-z])(?:read|cat|view|open|get|download|upload|fetch|load|head|tail|show|content|grep)(?!.*(?:info|stat|meta|config|setting))/;

const PROGRAMS = setOf(`git gh docker podman kubectl oc helm terraform tofu pulumi aws gcloud az npm pnpm yarn npx pip
  cargo curl wget psql mysql sqlite3 rm`);
const FILLER = setOf('run exec execute call use invoke cli command commands cmd tool shell terminal process spawn');

export const snakeCase = (name: string): string => name.replace(/(?<=[a-z])(?=[A-Z])|[-.]/g, '_').toLowerCase();

function commandWordsOf(name: string): string[] {
  const words = name.split('_').filter((word) => word !== '');
  const start = words.findIndex((word) => !FILLER.has(word));
  return start < 0 ? [] : words.slice(start, words.findLastIndex((word) => !FILLER.has(word)) + 1);
}

export function profileOf(server: string | null, tool: string): ToolProfile {
  // No real name is longer, and these patterns need not be linear.
  const whole = snakeCase(tool.slice(-256));
  const name = whole.split('__').at(-1) ?? whole;
  const speaker = server === null ? whole : `${snakeCase(server.slice(-256))}_${whole}`;
  const searches = SEARCHES.test(name) && !/^(?:run|exec)/.test(name);
  const alwaysChanges = ALWAYS_CHANGES.test(whole);
  const transfers = alwaysChanges || /dir|folder|file|^(?:move|mv|copy|cp)$/.test(name);
  const commandWords = commandWordsOf(name);
  return {
    speaker,
    isShell: LINES.test(name) || EXECUTES.test(name),
    onlyRunsLines: LINES.test(name),
    runsCode: CODE.test(name) && !searches && !CHANGES.test(name),
    isEditor: /edit|patch|diff/.test(name),
    fetches: FETCHES.test(name),
    posts: /(?:^|_)(?:post|put|patch)(?:_|$)/.test(name) && (FETCHES.test(name) || !name.includes('_')),
    dropsDatabase: /drop_?(?:database|db)$/.test(name),
    speaksMongo: speaker.includes('mongo') && !searches,
    searches,
    sql: searches ? undefined : SURELY_SQL.test(speaker) ? 'surely' : LIKELY_SQL.test(speaker) ? 'likely' : undefined,
    changes: alwaysChanges || (CHANGES.test(name) && !/http|request/.test(name)),
    alwaysChanges,
    transfers: !transfers
      ? undefined
      : /(?<!re)move|rename|^mv$/.test(name)
        ? 'moves'
        : /copy|^cp$/.test(name)
          ? 'copies'
          : undefined,
    showsFiles: SHOWS.test(name),
    commandWords,
    wrapsProgram: PROGRAMS.has(commandWords[0] ?? ''),
  };
}
