import { type Command, setOf } from '../reading.js';

const CLIENTS = setOf(`psql pgcli mysql mariadb mycli sqlite3 duckdb sqlcmd usql clickhouse clickhouse-client cockroach
  cqlsh snowsql mongo mongosh influx`);

/** Comments and quoted text, by the standard and by MySQL, which differ on where a string ends. */
const DIALECTS = [
  /'[^']*'?|"[^"]*"?|--.*|\/\*[^]*?(?:\*\/|$)/g,
  /'(?:[^'\\]|\\[^])*'?|"(?:[^"\\]|\\[^])*"?|(?:--\s|#).*|\/\*!\d*|\/\*[^]*?(?:\*\/|$)/g,
];
const DROP = /\bdrop\s+(?:database|keyspace|schema\s+(?:if\s+exists\s+)?public\s+cascade)\b|\.dropDatabase\s*\(/i;
const DROP_STATEMENT = /(?:^|;)\s*drop\s+database\s+(?:if\s+exists\s+)?[^\s;]+\s*(?:;|$|with\b)/i;
const DROP_SCHEMA = /\bdrop\s+schema\b/i;
const WRITE =
  /\b(?:(?:insert|merge|replace)\s+into|delete\s+from|(?:drop|alter|truncate)\s+table|drop\s+(?:database|schema)|update\s+\S{1,200}\s+(?:(?:as\s+)?\w{1,64}\s+)?set)\b/i;

const holds = (sql: string, statement: RegExp): boolean =>
  /drop/i.test(sql) &&
  DIALECTS.some((dialect) => statement.test(sql.replace(dialect, (text) => (/^['"]/.test(text) ? ' _ ' : ' '))));

export const isSqlClient = ({ program }: Command): boolean => CLIENTS.has(program);

/** An argument without the option that it is attached to, as in `-e"DROP …"`. */
export const withoutOption = (text: string): string => text.replace(/^(?:--[\w-]+=|-[a-zA-Z]*?[ceqQ])/, '');

/** `speaker` names the client or tool. In MySQL a schema is a database. */
export const dropsDatabase = (sql: string, speaker: string): boolean =>
  holds(sql, DROP) || (/mysql|maria|mycli/i.test(speaker) && holds(sql, DROP_SCHEMA));

/** For text that may as well be prose: only a whole statement counts. */
export const isDropStatement = (text: string): boolean => holds(text, DROP_STATEMENT);

/** `truncate` is also an English word and a program, so it counts only in text known to be SQL. */
export const writesRows = (text: string, isSql: boolean): boolean =>
  WRITE.test(text) || (isSql && /\btruncate\s+[\w"`]/i.test(text));
