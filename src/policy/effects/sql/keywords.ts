// Classifies what PostgreSQL's parser cannot: statements in other dialects. It works on `RawStatement.code`.
import {
  type Classification,
  combined,
  DDL,
  DELETE_ALL,
  DROP,
  NO_DATA,
  OPAQUE,
  READ,
  UPDATE_ALL,
  WRITE,
} from './statement.js';

const byVerb = (...groups: [string, Classification][]): ReadonlyMap<string, Classification> =>
  new Map(groups.flatMap(([verbs, meaning]) => verbs.split(' ').map((verb) => [verb, meaning] as const)));

const VERBS = byVerb(
  ['select with from values table show describe desc explain summarize list ls help fetch pragma', READ],
  ['begin start commit end rollback abort savepoint release use set reset declare close deallocate go', NO_DATA],
  ['insert replace upsert merge update delete load copy put export unload import refresh remove rm', WRITE],
  ['create alter drop undrop rename grant revoke deny comment attach detach install uninstall', DDL],
  ['vacuum reindex cluster optimize repair analyze lock flush purge kill shutdown restore backup', DDL],
  ['truncate', DELETE_ALL],
  ['call exec execute do prepare', OPAQUE],
);

const verbOf = (code: string): string => /^[( ]*([a-z]+)\b/.exec(code)?.[1] ?? '';

export const startsWithVerb = (code: string): boolean => VERBS.has(verbOf(code));

/** Built-in functions that a SELECT can change things with. */
const WRITING_FUNCTION =
  /\b_?(?:setval|nextval|lo_(?:import|export|unlink|create?|put|from_bytea|truncate)|writefile|pg_(?:terminate_backend|cancel_backend|reload_conf|promote|file_\w{1,9}|stat_reset\w{0,40}|(?:create|drop)_\w{1,40}))\s?\(/;
/** Those that run other SQL or programs. */
const RUNNING_FUNCTION =
  /\b_?(?:dblink\w{0,12}|query_to_xml\w{0,16}|load_extension|sys_e(?:xec|val)|openquery|openrowset|system\$(?:abort|cancel)\w{0,24})\s?\(/;

export const byFunctions = (code: string): Classification[] => [
  ...(WRITING_FUNCTION.test(code) ? [WRITE] : []),
  ...(RUNNING_FUNCTION.test(code) ? [OPAQUE] : []),
];

const CHANGE = 'insert|replace|upsert|merge|update|delete|truncate|drop|create|alter|grant|revoke|call|exec|execute';
const MAY_CHANGE = new RegExp(String.raw`\b(?:${CHANGE}|into)\b`);

/** Whether it is a query with no word that could make it anything else. */
export const isPlainQuery = (code: string): boolean => /^[( ]*(?:select|with)\b/.test(code) && !MAY_CHANGE.test(code);

/** Whether it could be a statement at all. Most that were split by the wrong dialect's rules could not. */
export function isWellFormed(code: string): boolean {
  if (!/^[( ]*[a-z]/.test(code) || /\\|\*\/|`|(?<![\w$]|as )\$\w{0,64}\$/.test(code)) return false;
  let depth = 0;
  for (let at = 0; at < code.length && depth >= 0; at++) depth += code[at] === '(' ? 1 : code[at] === ')' ? -1 : 0;
  return depth === 0;
}

/** What follows a word such as `update` when it is a verb, and not the name of a column or a function. */
const AS_VERB = String.raw`\b(?! ?[,()=.]| as\b|$)(?<!(?:update|replace|call|exec) from)(?!(?<!delete) from\b)`;
/** A statement inside another: in a CTE, or after the last CTE. */
const NESTED = new RegExp(String.raw`(?<=[()] ?)(?:insert|replace|merge|update|delete)${AS_VERB}`, 'g');
/** SQL Server needs no semicolon between statements. */
const UNSEPARATED = new RegExp(
  String.raw`\b(?:insert|merge|update|delete|truncate|drop|create|alter|grant|revoke|exec|execute|shutdown)(?<!(?:[.,@#$]|\b(?:as|for|key|do|on|then|select|show|explain|or|by|where|and)) ?[a-z]{4,8})${AS_VERB}`,
  'g',
);
const MAX_PARTS = 32;

/** A condition of nothing but numbers, truth values and operators. */
const CONSTANT = /^(?:where|or)((?:[\d .<>=!+*-]|\b(?:true|false|not)\b)+?)(?: ?\)|$| (?:returning|or)\b)/;

function isAlwaysTrue(code: string): boolean {
  const condition = CONSTANT.exec(code)?.[1];
  // The usual ways to say "no row".
  return condition !== undefined && !/^ (?:false|0|not true|1 ?= ?[02]|0 ?= ?1|1 ?(?:<>|!=) ?1)$/.test(condition);
}

/** Whether a WHERE that narrows stands outside every subquery, before the statement ends. */
function hasOwnWhere(code: string): boolean {
  let depth = 0;
  let found = false;
  for (const { 0: token, index } of code.matchAll(/[()]|(?<![.@$])\b(?:where|select|or)\b/g)) {
    if (token === '(') depth++;
    else if (token === ')') depth--;
    if (depth < 0 || (depth === 0 && token === 'select')) break;
    found ||= depth === 0 && token === 'where';
    if (found && depth === 0 && isAlwaysTrue(code.slice(index, index + 48))) return false;
  }
  return found;
}

const READING_PRAGMA =
  /^pragma (?:\w+\.)?(?:\w+$|(?:table_x?info|table_list|index_(?:list|x?info)|foreign_key_(?:list|check)|(?:integrity|quick)_check) ?\()/;

function byFirstVerb(code: string): Classification | undefined {
  const verb = verbOf(code);
  const meaning = VERBS.get(verb);
  switch (verb) {
    case 'delete':
      return hasOwnWhere(code) ? meaning : DELETE_ALL;
    case 'update':
      return hasOwnWhere(code) ? meaning : UPDATE_ALL;
    case 'drop':
      return /^drop (?:\w+ )?(?:tables?|database|schema)\b/.test(code) ? DROP : meaning;
    case 'create':
      return /^create (?:\w+ ){0,4}table\b.*\bselect\b/.test(code) ? combined([DDL, WRITE]) : meaning;
    case 'alter':
      return /\b(?:truncate partition|(?<!on )(?:delete where|update \w+ ?=))/.test(code)
        ? combined([DDL, WRITE])
        : DDL;
    case 'pragma':
      return READING_PRAGMA.test(code) ? meaning : DDL;
    case 'set':
      return /^set (?:password|default role|statement)\b|\b(?:global|persist|persist_only)\b/.test(code)
        ? DDL
        : meaning;
    case 'begin':
    case 'start':
      // Anything else is the first statement of a block.
      return /^\w+(?: (?:work|tran\w*|deferred|immediate|exclusive|isolation|read)\b|$)/.test(code) ? meaning : OPAQUE;
    default:
      return meaning;
  }
}

const EXPLAIN =
  /^(?:explain|describe|desc|analyze)\b(.{0,200}?)\b(?=(?:select|with|insert|replace|merge|update|delete|create)\b)/;

function byInto(code: string): Classification[] {
  const [, next] = /(?<![.@$])\binto\b ?([@:]|outfile|dumpfile|)/.exec(code) ?? [];
  if (next === undefined || next === '@' || next === ':') return [];
  return next ? [WRITE] : [WRITE, DDL];
}

/** Undefined if the statement does not start as any that is known. */
export function byKeywords(statement: string, needsSemicolons: boolean): Classification | undefined {
  const explain = EXPLAIN.exec(statement);
  if (explain && !/analy[sz]e/.test(explain[0])) return READ;
  const code = statement.slice(explain?.[0].length);
  const first = byFirstVerb(code);
  if (!first || code.startsWith('show ')) return first;

  const hasOwnVerbs = first.kinds.includes('ddl') || code.startsWith('merge ');
  const starts = hasOwnVerbs
    ? []
    : Array.from(code.matchAll(needsSemicolons ? NESTED : UNSEPARATED), ({ index }) => index);
  if (starts.length > MAX_PARTS) return combined([first, OPAQUE]);
  const inner = starts.flatMap((start) => byFirstVerb(code.slice(start)) ?? []);
  const isQuery = first === READ && inner.length === 0;
  return combined([first, ...inner, ...(isQuery ? byInto(code) : [])]);
}
