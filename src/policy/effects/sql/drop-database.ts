/** Comments and quoted text, by the standard and by MySQL, which differ on where a string ends. */
const DIALECTS = [
  /'[^']*'?|"[^"]*"?|--.*|\/\*[^]*?(?:\*\/|$)/g,
  /'(?:[^'\\]|\\[^])*'?|"(?:[^"\\]|\\[^])*"?|(?:--\s|#).*|\/\*!\d*|\/\*[^]*?(?:\*\/|$)/g,
];
const DROP = /\bdrop\s+(?:database|keyspace|schema\s+(?:if\s+exists\s+)?public\s+cascade)\b|\.dropDatabase\s*\(/i;
const DROP_SCHEMA = /\bdrop\s+schema\b/i;

const holds = (sql: string, statement: RegExp): boolean =>
  /drop/i.test(sql) &&
  DIALECTS.some((dialect) => statement.test(sql.replace(dialect, (text) => (/^['"]/.test(text) ? ' _ ' : ' '))));

/** `speaker` names the client or tool. In MySQL a schema is a database. */
export const dropsDatabase = (sql: string, speaker: string): boolean =>
  holds(sql, DROP) || (/mysql|maria|mycli/i.test(speaker) && holds(sql, DROP_SCHEMA));
