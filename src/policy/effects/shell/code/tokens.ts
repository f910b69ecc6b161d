import { decodeEscapes } from '../escapes.js';

export type Language = 'python' | 'javascript' | 'ruby' | 'perl' | 'php' | 'awk';

const SIGNS: Record<Language, RegExp> = {
  python: /\.py$|^#!.*python/,
  javascript: /\.[cm]?[jt]s$|^#!.*(?:node|deno|bun)/,
  ruby: /\.rb$|^#!.*ruby/,
  perl: /\.pl$|^#!.*perl/,
  php: /\.php$|^#!.*php/,
  awk: /\.awk$|^#!.*awk/,
};

/** A script's language, by its name or its first line. It is undefined for the shell's own. */
export function languageOf(path: string, source: string): Language | undefined {
  const start = source.startsWith('#!') ? source.slice(0, 80).split('\n', 1).join('') : path;
  return (Object.keys(SIGNS) as Language[]).find((language) => SIGNS[language].test(start));
}

export interface Token {
  /** A `command` is text that the language itself gives to a shell, as Ruby does with backticks. */
  readonly kind: 'string' | 'command' | 'words' | 'name' | 'mark';
  readonly text: string;
  /** Finds the expressions inside a string that takes them. */
  readonly interpolation?: RegExp;
}

interface Grammar {
  readonly token: RegExp;
  readonly backticksRun: boolean;
  /** By the character that opens the string. */
  readonly interpolations: Readonly<Record<string, RegExp>>;
}

// Every closing quote is optional, so that no text is scanned twice.
const between = (open: string, close = open): string => String.raw`${open}(?:[^${close}\\]+|\\[^])*${close}?`;
const QUOTED = ['"', "'", '`'].map((mark) => between(mark)).join('|');
const PYTHON_QUOTED = String.raw`[rRbBfFuU]{0,2}(?:"""[^]*?(?:"""|$)|'''[^]*?(?:'''|$)|${QUOTED})`;
const BRACKETED = [between('\\(', '\\)'), between('\\[', '\\]'), between('\\{', '\\}'), between('/')].join('|');
const HASH_COMMENT = '(?<!\\$)#.*';
const SLASH_COMMENT = String.raw`//.*|/\*[^]*?(?:\*/|$)`;
/** A slash starts a regex only where no value stands before it. */
const REGEX = String.raw`/(?<=(?:^|[(,=:~!&|;{\n]|\breturn)[ \t]{0,8}/)(?:[^/\\\n]|\\.){1,200}/`;
const NAME = String.raw`\.?[$@]?[A-Za-z_$][\w$]*(?:(?:\.|::|->)[A-Za-z_$][\w$]*){0,8}`;
const MARK = String.raw`[=!<>+|]=|=[>~]|\|\||\d+|[^\s]|\n`;

const grammar = (comments: string, strings: string, interpolations: Grammar['interpolations'] = {}): Grammar => ({
  token: new RegExp(`(${comments})|(${strings})|(${NAME})|${MARK}`, 'g'),
  backticksRun: interpolations['"'] !== undefined,
  interpolations,
});

const BRACES = /\{([^{}]*)\}/g;
const DOLLAR_BRACES = /\$\{([^{}]*)\}/g;
const HASH_BRACES = /#\{([^{}]*)\}/g;
const SIGILS = /(?<!\\)(\$\w+(?:\{\w+\})?)/g;

const GRAMMARS: Record<Language | 'unknown', Grammar> = {
  python: grammar(HASH_COMMENT, PYTHON_QUOTED),
  javascript: grammar(`${SLASH_COMMENT}|${REGEX}`, QUOTED, { '`': DOLLAR_BRACES }),
  ruby: grammar(`${HASH_COMMENT}|${REGEX}`, `%[xwqQ](?:${BRACKETED})|${QUOTED}`, {
    '"': HASH_BRACES,
    '`': HASH_BRACES,
  }),
  perl: grammar(`${HASH_COMMENT}|${REGEX}`, `q[xwq]?(?:${BRACKETED})|${QUOTED}`, { '"': SIGILS, '`': SIGILS }),
  php: grammar(`${HASH_COMMENT}|${SLASH_COMMENT}`, QUOTED, { '"': SIGILS, '`': SIGILS }),
  awk: grammar(`${HASH_COMMENT}|${REGEX}`, between('"')),
  unknown: grammar(`${HASH_COMMENT}|${SLASH_COMMENT}|${REGEX}`, PYTHON_QUOTED, { '`': DOLLAR_BRACES }),
};

const OPENING = /^(%?[a-z]{0,2})("""|'''|[^])/i;

/**
 * Gives the strings, dotted names and marks of source code, one a call, so that a long source is never in memory as
 * tokens. It leaves out comments, and takes any text at all.
 */
export function tokenizer(source: string, language: Language | undefined): () => Token | undefined {
  const rules = GRAMMARS[language ?? 'unknown'];
  let at = 0;
  return () => {
    rules.token.lastIndex = at;
    let match = rules.token.exec(source);
    while (match?.[1] !== undefined) match = rules.token.exec(source);
    at = match ? rules.token.lastIndex : source.length;
    if (!match) return undefined;
    if (match[2] !== undefined) return stringToken(match[2], rules);
    return { kind: match[3] === undefined ? 'mark' : 'name', text: match[0] };
  };
}

function stringToken(written: string, { backticksRun, interpolations }: Grammar): Token {
  const [opening = '', prefix = '', mark = ''] = OPENING.exec(written) ?? [];
  const body = written.slice(opening.length, -mark.length);
  const text = /r/i.test(prefix) ? body : decodeEscapes(body);
  if (prefix.endsWith('w')) return { kind: 'words', text };
  if (prefix.endsWith('x') || (mark === '`' && backticksRun))
    return { kind: 'command', text, interpolation: interpolations['`'] };
  const interpolation = /f/i.test(prefix) ? BRACES : interpolations[/qq|Q/.test(prefix) ? '"' : mark];
  return { kind: 'string', text, interpolation };
}
