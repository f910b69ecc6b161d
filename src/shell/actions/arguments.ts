import { normalPath } from '../paths.js';
import type { Action } from './names.js';
import { isPrivateKey } from './private-keys.js';
import { dropsDatabase, isDropStatement } from './sql.js';

const SQL_KEY = /^(?:sql(?:_?(?:query|statements?))?|statements?|stmt|ddl)$/i;
const QUERY_KEY = /^(?:query|queries|q|command|cmd|script)$/i;
const PATH_KEY = /^(?:(?:file|absolute|target|relative)_?)?(?:paths?|files?|name|uri|url)$/i;
const ANY_KEY = new RegExp([SQL_KEY, QUERY_KEY, PATH_KEY].map(({ source }) => source).join('|'), 'i');

const SEARCHES = /search|grep|find|lookup|docs|explain|lint|format|validate/i;
const SPEAKS_SQL = /sql|postgres|database|maria|mongo|(?:^|_)(?:db|pg)(?:_|$)|^(?:run_|execute_|write_)?query$/i;
const READS =
  /(?:^|[^a-z])(?:read|cat|view|open|get|download|upload|fetch|load|head|tail|show)(?!.*(?:info|stat|meta))/i;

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
  for (const key in input) {
    if (!ANY_KEY.test(key)) continue;
    const value = input[key];
    for (const text of typeof value === 'string' ? [value] : stringsIn(value)) {
      if (PATH_KEY.test(key)) {
        if (key !== 'name' && isPrivateKey(normalPath(text.replaceAll('\\', '/'))) && readsFiles(tool, input))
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
