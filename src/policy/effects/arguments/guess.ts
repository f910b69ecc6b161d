import type { ToolInput } from '../../call.js';
import { mayBeLine } from '../shell/parse.js';
import { setOf } from '../shell/reading.js';
import { hasForeignPart, hasSeveralStatements, hasStatementPart, joinsCommand } from '../sql/scripts.js';
import { holdsStatement, isProse, isSqlStatement, startsAsSql } from '../sql/shape.js';
import type { Meaning } from './declared.js';
import { snakeCase, type ToolProfile } from './tool-name.js';

/** Beside what a rule file can declare: a list of lines, a program's arguments, and text that may or may not be a line. */
export type Role = Meaning | 'lines' | 'args' | 'loose' | 'glob' | 'dsn';

const KEYS = {
  command: /^(?:command|cmd|script|(?:shell|bash|cli)_(?:command|cmd|script)|(?:command|cmd)_?line)$/,
  lines: /^(?:commands|cmds)$/,
  args: /^(?:args|argv|arguments)$/,
  code: /^(?:code|source_code|python|javascript|js)$/,
  sql: /^(?:sql(?:_?(?:query|queries|statements?|text|script))?|stmt|ddl)$/,
  query: /^(?:query(?:_?(?:string|text))?|queries|q|statements?)$/,
  dsn: /^(?:dsn|connection_?string|(?:database|db|connection)_ur[il])$/,
  url: /(?:^|_)(?:urls?|uris?|endpoint)$|^host(?:_?name)?s?$/,
  address: /^(?:link|href|address|domain|site|website|page|server)s?$/,
  output:
    /^(?:out(?:put)?|save(?:_as|_to)?|download|dest(?:ination)?|export)_?(?:file_?)?(?:path|file|name|dir|directory|folder)$|^save_(?:as|to)$/,
  path: /(?:^|_)(?:paths?|filepaths?|file_?names?|files?|dirs?|directory|directories|folder)$/,
  attachment: /^attachments?$/,
  source: /^(?:source|src|from)s?$/,
  destination: /^(?:destination|dest|dst|to|target|new_name)$/,
  patch: /^(?:patch|diff)(?:_text|_content)?$/,
  glob: /^(?:globs?|includes?|(?:include|glob|file)_(?:pattern|glob)s?)$/,
  text: /^(?:input|text|chars|keys|stdin|data|line)$/,
  /** Prose, and settings of the tool itself. */
  other:
    /^(?:description|explanation|reason|justification|title|summary|intent|cwd|env|shell|lang|language)$|(?:^|_)id$|^work(?:ing)?_?dir(?:ectory)?$/,
};
export type KeyKind = keyof typeof KEYS | 'unknown';

export function kindOfKey(key: string): KeyKind {
  const name = key.length > 64 ? '' : snakeCase(key);
  if (KEYS.other.test(name)) return 'other';
  return (Object.keys(KEYS) as (keyof typeof KEYS)[]).find((kind) => KEYS[kind].test(name)) ?? 'unknown';
}

const GRAPHQL = /^\s*(?:[{[]|(?:query|mutation|subscription)\b)/;

function isSql(text: string, { sql, searches }: ToolProfile, mayBeOther: boolean): boolean {
  if (searches) return false;
  if (sql === 'surely' && !mayBeOther) return !GRAPHQL.test(text);
  if (sql !== undefined && startsAsSql(text) && !isProse(text)) return true;
  return (sql !== undefined || !mayBeOther) && holdsStatement(text);
}

const isPatch = (text: string): boolean => /^\s*\*\*\* Begin Patch|^(?:diff --git |--- \S.*\n\+\+\+ )/.test(text);
/** Codex's `exec` takes JavaScript that calls its other tools. */
export const callsTools = (text: string): boolean => /\btools\.\w+\s*\(/.test(text);

const SHELLS = setOf('bash sh zsh shell');
const EDITOR_COMMANDS = setOf('view create str_replace insert undo_edit');

function languageOf({ language, lang }: ToolInput): 'shell' | 'sql' | 'other' | undefined {
  const name = language ?? lang;
  if (typeof name !== 'string') return undefined;
  return SHELLS.has(name.toLowerCase()) ? 'shell' : /sql/i.test(name) ? 'sql' : 'other';
}

function roleOfCode(text: string, tool: ToolProfile, input: ToolInput): Role {
  const language = languageOf(input);
  // Code in any other language has brackets or assignments.
  const isLine = !tool.runsCode && (tool.onlyRunsLines || !/[(=]/.test(text));
  if (language === 'shell' || (isLine && !language)) return 'command';
  return language === 'sql' ? 'sql' : 'code';
}

/** One tool may do many things, and be told which by an argument. */
function changesFiles({ changes }: ToolProfile, { command, operation, action, op, mode }: ToolInput): boolean {
  const verb = operation ?? action ?? op ?? mode;
  return (
    (changes && command !== 'view') ||
    (typeof verb === 'string' && /^(?:write|append|create|edit|delete|remove|move|rename|mkdir)/i.test(verb))
  );
}

const NONE: readonly Role[] = [];

function rolesOfCommand(text: string, tool: ToolProfile, input: ToolInput): readonly Role[] {
  if (tool.isEditor && !tool.isShell && isPatch(text)) return ['patch'];
  if (tool.isEditor && EDITOR_COMMANDS.has(text)) return NONE;
  // Taking a line for code or SQL must not hide a command.
  if (tool.runsCode && !tool.onlyRunsLines && text === input.script) {
    const role = roleOfCode(text, tool, input);
    return role === 'code' && mayBeLine(text) ? ['code', 'command'] : [role];
  }
  if (!startsAsSql(text)) return tool.sql !== undefined && hasStatementPart(text) ? ['sql', 'command'] : ['command'];
  if (!isSql(text, tool, false)) return ['command'];
  const takesLines = tool.sql === undefined || tool.onlyRunsLines || /^\s*(?:set|exec|copy)\b/.test(text);
  const isLine =
    takesLines ||
    ((tool.sql === 'likely' || joinsCommand(text)) && mayBeLine(text)) ||
    hasForeignPart(text, tool.speaker);
  return isLine ? ['sql', 'command'] : ['sql'];
}

/** A tool that explains puts EXPLAIN before the text, which keeps only the first statement from running. */
const runsWhatItExplains = (text: string, { searches, speaker }: ToolProfile, { analyze }: ToolInput): boolean =>
  searches && speaker.includes('explain') && (analyze === true || hasSeveralStatements(text, speaker));

/** What a text under a key of this kind is to the tool. */
export function guessRoles(kind: KeyKind, text: string, tool: ToolProfile, input: ToolInput): readonly Role[] {
  switch (kind) {
    case 'command':
      return rolesOfCommand(text, tool, input);
    case 'code':
      if (isSql(text, tool, true)) return ['sql'];
      return tool.runsCode || tool.isShell || /^(?:run|sandbox)/.test(tool.speaker)
        ? [roleOfCode(text, tool, input)]
        : NONE;
    case 'sql':
      return tool.searches && input.analyze !== true && !runsWhatItExplains(text, tool, input) ? NONE : ['sql'];
    case 'query':
      if (isSql(text, tool, false)) return ['sql'];
      if ((startsAsSql(text) || holdsStatement(text)) && runsWhatItExplains(text, tool, input)) return ['sql'];
      break;
    case 'lines':
    case 'args':
    case 'dsn':
    case 'url':
      return [kind];
    case 'address':
      return tool.fetches ? ['url'] : NONE;
    case 'attachment':
      return ['read'];
    case 'output':
      return ['write'];
    case 'path':
      return changesFiles(tool, input) || /download|screenshot/.test(tool.speaker) ? ['write'] : ['read'];
    case 'source':
      return tool.transfers === 'moves' ? ['read', 'write'] : tool.transfers || tool.showsFiles ? ['read'] : NONE;
    case 'destination':
      return tool.transfers || /download/.test(tool.speaker) ? ['write'] : NONE;
    case 'patch':
      return changesFiles(tool, input) || /apply/.test(tool.speaker) ? ['patch'] : NONE;
    case 'glob':
      return tool.searches || tool.showsFiles ? ['glob'] : NONE;
    case 'text':
      if (isSql(text, tool, true)) return ['sql'];
      if (text === input.input && (tool.runsCode || (tool.isShell && callsTools(text)))) return ['code'];
      break;
    case 'other':
      return NONE;
    case 'unknown':
  }
  if (tool.isEditor && (isPatch(text) || (kind === 'text' && tool.speaker.includes('patch')))) return ['patch'];
  if ((tool.isShell || tool.sql === 'surely') && isSqlStatement(text))
    return tool.onlyRunsLines ? ['sql', 'loose'] : ['sql'];
  return tool.isShell ? ['loose'] : NONE;
}
