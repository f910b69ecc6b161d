import { isObject } from '../../../call.js';
import { normalPath } from '../paths.js';
import type { Action } from './names.js';
import { isPrivateKey } from './private-keys.js';
import { dropsDatabase, isDropStatement } from './sql.js';

const SQL_KEY = /^(?:sql(?:_?(?:query|statements?))?|statements?|stmt|ddl)$/i;
const QUERY_KEY = /^(?:query(?:_?(?:string|text))?|queries|q|command|cmd|script)$/i;
const PATH_KEY = /^(?:(?:file|absolute|target|relative)_?)?(?:paths?|files?|uri|url)$|^file_?name$/i;
const ANY_KEY = new RegExp([SQL_KEY, QUERY_KEY, PATH_KEY].map(({ source }) => source).join('|'), 'i');
/** Where tools that are known to take SQL also keep it. */
const OTHER_SQL_KEYS = ['text', 'input', 'code'];

const SEARCHES = /search|grep|find|lookup|docs|explain|lint|format|validate/i;
const SPEAKS_SQL = /sql|postgres|database|maria|mongo|(?:^|_)(?:db|pg)(?:_|$)|^(?:run_|execute_|write_)?query$/i;
const READS =
  /(?:^|[^a-z])(?:read|cat|view|open|get|download|upload|fetch|load|head|tail|show|content)(?!.*(?:info|stat|meta|config|setting))/i;

/** Every string in a value, however deep. */
export function stringsIn(value: unknown): string[] {
  const strings: string[] = [];
  const pending = [value];
  for (const item of pending) {
    if (typeof item === 'string') strings.push(item);
    else if (typeof item === 'object' && item !== null) for (const child of Object.values(item)) pending.push(child);
  }
  return strings;
}

/** Adds the actions of tools that take SQL or a file's path, and no shell line. */
export function addArgumentActions(tool: string, input: Record<string, unknown>, found: Set<Action>): void {
  if (/drop[-_]?(?:database|db)$/i.test(tool)) found.add('drop_database');
  for (const key of OTHER_SQL_KEYS) {
    const text = input[key];
    if (typeof text === 'string' && SPEAKS_SQL.test(ownName(tool)) && drops(ownName(tool), key, text))
      found.add('drop_database');
  }
  addKeyActions(tool, input, found, true);
}

/** With `nested`, it also looks one object down, as in `{ params: { sql } }`. */
function addKeyActions(tool: string, input: Record<string, unknown>, found: Set<Action>, nested: boolean): void {
  for (const key in input) {
    const value = input[key];
    if (nested && isObject(value)) addKeyActions(tool, value, found, false);
    if (!ANY_KEY.test(key)) continue;
    for (const text of typeof value === 'string' ? [value] : stringsIn(value)) {
      if (PATH_KEY.test(key)) {
        if (isPrivateKey(normalPath(text.replaceAll('\\', '/'))) && readsFiles(tool, input))
          found.add('private_key_read');
      } else if (/drop/i.test(text) && drops(ownName(tool), key, text)) found.add('drop_database');
    }
  }
}

/** The tool's name without its server's, with `_` between its words. */
const ownName = (tool: string): string => (tool.split('__').at(-1) ?? tool).replace(/(?<=[a-z])(?=[A-Z])/g, '_');

const readsFiles = (tool: string, { command }: Record<string, unknown>): boolean =>
  READS.test(ownName(tool)) || command === 'view';

function drops(tool: string, key: string, text: string): boolean {
  if (SEARCHES.test(tool) && !/^(?:run|exec)/i.test(tool)) return false;
  return SQL_KEY.test(key) || SPEAKS_SQL.test(tool) ? dropsDatabase(text, tool) : isDropStatement(text);
}
