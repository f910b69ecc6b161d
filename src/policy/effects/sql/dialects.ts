/** Where a dialect's strings, quoted names and comments end, which decides what is code and what is not. */
export interface Dialect {
  readonly name: 'postgres' | 'mysql' | 'sqlite' | 'bigquery' | 'snowflake' | 'sqlserver';
  /** The clients, tools and servers that speak it. */
  readonly speakers: RegExp;
  /** Matches a comment (group 1), a string (2), a quoted name (3), a quote that never closes (4), or `;`. */
  readonly tokens: RegExp;
}

const raw = String.raw;
const plain = (quote: string): string => `(?:${quote}[^${quote}]*${quote})+`;
const escaped = (quote: string): string => raw`(?:${quote}[^${quote}\\]*(?:\\[^][^${quote}\\]*)*${quote})+`;
const tripled = (quote: string): string => raw`${quote}{3}(?:\\[^]|[^\\])*?${quote}{3}`;

const LINE = raw`--[^\n\r]*`;
const BLOCK = raw`/\*[^]*?\*/`;
/** The end of a comment that can nest is found by counting. */
const NESTING_BLOCK = raw`/\*`;
const BRACKETS = raw`\[[^\]]*\]`;

function tokens(comments: string[], strings: string[], names: string[], openers: string[] = []): RegExp {
  const groups = [comments, strings, names, [raw`['"]|/\*`, ...openers]].map((forms) => `(${forms.join('|')})`);
  return new RegExp(`${groups.join('|')}|;`, 'g');
}

const DOLLAR_TAG = raw`(?:[A-Za-z_\x80-\uffff][\w\x80-\uffff]*)?`;
const NOT_IN_NAME = raw`(?<![\w$\x80-\uffff])`;

export const DIALECTS: readonly Dialect[] = [
  {
    name: 'postgres',
    speakers: /postgres|psql|pgcli|(?<![a-z])pg(?![a-z])|supabase|neon|cockroach|duckdb/,
    tokens: tokens(
      [LINE, NESTING_BLOCK],
      [`${NOT_IN_NAME}[eE]${escaped("'")}`, plain("'"), raw`${NOT_IN_NAME}\$(?<tag>${DOLLAR_TAG})\$[^]*?\$\k<tag>\$`],
      [plain('"')],
      [raw`${NOT_IN_NAME}\$${DOLLAR_TAG}\$`],
    ),
  },
  {
    name: 'mysql',
    speakers: /mysql|maria|mycli|planetscale|tidb/,
    // What stands between `/*!` and `*/` is executed, so only the opening mark is a comment.
    tokens: tokens(
      [raw`(?:--(?=\s|$)|#)[^\n]*`, raw`/\*M?!\d*`, BLOCK],
      [escaped("'"), escaped('"')],
      [plain('`')],
      ['`'],
    ),
  },
  {
    name: 'sqlite',
    speakers: /sqlite|libsql|turso/,
    tokens: tokens([raw`--[^\n]*`, BLOCK], [plain("'")], [plain('"'), plain('`'), BRACKETS], ['[`[]']),
  },
  {
    name: 'bigquery',
    speakers: /big_?query|(?<![a-z])bq(?![a-z])/,
    tokens: tokens(
      [LINE, raw`#[^\n\r]*`, BLOCK],
      [tripled("'"), tripled('"'), `(?!''')${escaped("'")}`, `(?!""")${escaped('"')}`],
      [escaped('`')],
      ['`'],
    ),
  },
  {
    name: 'snowflake',
    speakers: /snow/,
    tokens: tokens([LINE, raw`//[^\n\r]*`, BLOCK], [escaped("'"), raw`\$\$[^]*?\$\$`], [plain('"')], [raw`\$\$`]),
  },
  {
    name: 'sqlserver',
    speakers: /mssql|sql_?server|sqlcmd/,
    tokens: tokens([LINE, NESTING_BLOCK], [plain("'")], [plain('"'), BRACKETS], [raw`\[`]),
  },
];

/** Text with none of these is split alike in every dialect. */
const DISPUTED = /[\\#`[$\r]|\/[/*]|--\S|'''|"""/;

/** The dialect that the speaker's name tells, or else each one that could read the text in its own way. */
export function dialectsOf(speaker: string, text: string): readonly Dialect[] {
  const named = DIALECTS.filter(({ speakers }) => speakers.test(speaker));
  if (named.length > 0) return named;
  return DISPUTED.test(text) ? DIALECTS : DIALECTS.filter(({ name }) => name === 'postgres' || name === 'sqlserver');
}
