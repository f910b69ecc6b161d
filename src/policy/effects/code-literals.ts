import type { Arguments } from './arguments/read-arguments.js';
import { forEachCall, type Value } from './shell/code/calls.js';
import type { Language } from './shell/code/tokens.js';
import { type Command, PLACEHOLDER, setOf, type Word } from './shell/reading.js';
import { launchesOf } from './shell/wrappers/launches.js';
import { startsAsSql } from './sql/shape.js';

/** What code hands to a library or a tool as a literal. Its commands and files are part of the shell reading. */
export interface CodeLiterals {
  readonly urls: readonly Word[];
  readonly sql: readonly Word[];
  readonly patches: readonly Word[];
  /** Files that are copied, moved, removed or made with no call that opens them. */
  readonly reads: readonly Word[];
  readonly writes: readonly Word[];
}

const NONE: CodeLiterals = { urls: [], sql: [], patches: [], reads: [], writes: [] };

const HINT =
  /:\/\/|connect|http|SMTP|FTP|Socket|exec|query|sql|prepare|apply_patch|shutil|fs|File|Deno|unlink|os\.(?:re[mnp]|rm|m[ak]|(?:sym)?link|trunc|chmod)/i;
const FILE_MODULE = /^(?:os|shutil|(?:node:)?fs(?:\.promises|\/promises)?|File|FileUtils|Deno)\./;
const COPIES = /\.(?:copy(?:2|file|tree|File)?|cp(?:_r)?|symlink|link)(?:Sync)?$/;
const MOVES = /\.(?:move|mv|rename|replace)(?:Sync)?$/;
const CHANGES = /\.(?:remove|unlink|delete|rm|rmdir|mkdir|makedirs|mkdir_p|truncate|chmod)(?:Sync)?$/;
const REQUESTS =
  /(?:^|\.|::)(?:fetch|urlopen|urlretrieve|Request|get|post|put|patch|delete|head|request|axios|got|goto|open|URI|file_get_contents)$/;
/** These take a bare host, alone, first in a pair with its port, or as a field. */
const CONNECTS =
  /(?:^|\.)(?:create_connection|open_connection|HTTPS?Connection|SMTP(?:_SSL)?|FTP(?:_TLS)?|TCPSocket\.(?:new|open))$/;
const MAY_CONNECT = /\.(?:connect|createConnection)$|^https?\.(?:get|request)$/;
const HOST = /^[\w-]+(?:\.[\w-]+)*(?::\d+)?$/;
const QUERIES = /(?:^|[._])(?:exec|execute|executemany|executescript|query|prepare|raw|sql|run|text)$/;
const INTERPRETERS = setOf('python py ipython node nodejs tsx deno bun ruby perl php');

const isInterpreter = ({ family }: Command): boolean => INTERPRETERS.has(family);

function sourcesOf(args: Arguments, commands: readonly Command[]): Map<string, Language | undefined> {
  const sources = new Map<string, Language | undefined>();
  for (const text of args.texts('code')) sources.set(text, undefined);
  for (const command of commands.filter(isInterpreter)) {
    for (const launch of launchesOf(command) ?? [])
      if (launch.kind === 'code') sources.set(launch.word.text, launch.language);
  }
  return sources;
}

const withFields = (args: readonly Value[]): Value[] => args.flatMap((arg) => arg.items ?? arg);

function hostsGivenTo(callee: string, args: readonly Value[]): Value[] {
  const [first] = args;
  const surely = CONNECTS.test(callee);
  if (!surely && !MAY_CONNECT.test(callee)) return [];
  // A lone text may as well be a file, as in `sqlite3.connect("app.db")`.
  const leading = first?.items?.[0] ?? (surely ? first : undefined);
  return withFields(args).filter(
    (value) => (value.key ? /^host(?:name)?$/.test(value.key) : value === leading) && HOST.test(value.text),
  );
}

export function readCodeLiterals(args: Arguments, commands: readonly Command[]): CodeLiterals {
  if (!args.all.some(({ role }) => role === 'code') && !commands.some(isInterpreter)) return NONE;
  const found: Record<keyof CodeLiterals, Word[]> = { urls: [], sql: [], patches: [], reads: [], writes: [] };
  for (const [source, language] of sourcesOf(args, commands)) {
    if (!HINT.test(source)) continue;
    forEachCall(source, language, ({ callee, receiver, args }) => {
      const [first] = args;
      if (!first) return;
      if (callee.endsWith('apply_patch')) found.patches.push(withFields(args)[0] ?? { text: PLACEHOLDER });
      if (QUERIES.test(callee) && startsAsSql(first.text) && !callee.startsWith('subprocess')) found.sql.push(first);
      // As in `require('fs').unlinkSync(…)`.
      if (FILE_MODULE.test((receiver?.text ?? '') + callee)) {
        const paths = args.slice(0, 2).filter(({ text }) => text !== PLACEHOLDER);
        const [copies, moves] = [COPIES.test(callee), MOVES.test(callee)];
        if (copies || moves) found.reads.push(...paths.filter((path) => path === first));
        if (copies || moves || CHANGES.test(callee))
          found.writes.push(...paths.filter((path) => moves || (path === first) !== copies));
      }
      for (const { text } of hostsGivenTo(callee, args)) found.urls.push({ text: `//${text}` });
      if (!REQUESTS.test(callee)) return;
      for (const value of withFields(args.slice(0, 2)))
        if ((value.key ?? 'url') === 'url' && /^https?:\/\//i.test(value.text)) found.urls.push(value);
    });
  }
  return found;
}
