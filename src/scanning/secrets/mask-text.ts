import { isCardNumber, isIban } from './check-digits.js';
import { SECRET_KEY, SECRETS } from './secret-patterns.js';

export const SECRET = '[REDACTED_SECRET]';
export const CREDENTIAL = '[REDACTED_CREDENTIAL]';
export const PII = '[REDACTED_PII]';

/** Stands where a secret would, and is none: a variable, a switch, a type, or what masking left. */
const NO_SECRET = /^(?:\$[A-Z_][A-Z0-9_]*|true|false|null|none|undefined|string|str|\[REDACTED_[A-Z]+\]|)$/;

const isNoSecret = (text: string): boolean => NO_SECRET.test(text) || (/^\$\w+$/.test(text) && SECRET_KEY.test(text));

const OPERATOR = /[;|&<>\n]/;
const OPERATOR_THEN_PROGRAM = /^[;|&<>\n]+[a-z./~_-]+\d?(?:$|[;|&<>\n])/;
const EXPANSION_OR_ARGUMENT = /\$[({]|`|[<>]\(| [-/~]/;
const NOT_SYNTAX = /[^;|&<>()\n]+/g;

/** Where a value starts to read as a command, or its length if it never does. */
function commandStart(value: string): number {
  const operator = value.search(OPERATOR);
  const rest = operator < 0 ? '' : value.slice(operator);
  const chained = /[ \t]|\$[({]|`/.test(rest) || OPERATOR_THEN_PROGRAM.test(rest);
  const expansion = value.search(EXPANSION_OR_ARGUMENT);
  return Math.min(chained ? operator : value.length, expansion < 0 ? value.length : expansion);
}

/**
 * Masks a value that is known to be a secret by its name. Whoever reviews the call must still see what it would
 * run, so operators always stay, and so does everything from the point where the value reads as a command.
 */
export function maskValue(value: string): string {
  if (/-----BEGIN [A-Z0-9 ]{0,24}PRIVATE KEY/.test(value)) return maskText(value);
  const start = commandStart(value);
  const secret = value.slice(0, start).replace(NOT_SYNTAX, (part) => (isNoSecret(part) ? part : CREDENTIAL));
  return secret + maskText(value.slice(start));
}

/** Masks only what looks like base64, so that a command between two fake markers stays in view. */
function maskKeyBlock(body: string, closed: boolean): string {
  const end = body.replace(/(?:[\s"',+]|\\[rn]){1,64}$/, '').length;
  const masked = body.replace(/\\[rn]|[A-Za-z0-9+/]+={0,2}/g, (word, at: number) => {
    const longEnough = closed ? word.length >= 16 || at + word.length >= end : word.length >= 40;
    return longEnough && /[A-Z]|=$/.test(word) ? SECRET : word;
  });
  return maskText(masked.replace(/(\[REDACTED_SECRET\])(?:(?:\s|\\[rn]){1,64}\1)+/g, SECRET));
}

/** Prose such as "no token: ask first", and code such as `token = read()`, only look like assignments. */
const isProseOrCode = (introduction: string, value: string, after: string): boolean =>
  /[:=][ \t]+$/.test(introduction) &&
  (after.startsWith('(') || (/: $/.test(introduction) && /^[A-Za-z][a-z]{0,11}$/.test(value) && /^ [a-z]/.test(after)));

/** In `{token: abc, n: 1}` the comma is not the secret's. */
function maskBare(value: string): string {
  const end = value.length - (/[,}\]]{1,8}$/.exec(value)?.[0].length ?? 0);
  return maskValue(value.slice(0, end)) + value.slice(end);
}

/** Says whether a quote opens a string, by counting those before it. Ask in the order of the text. */
type Opens = (quote: string, index: number) => boolean;

function quoteCounter(text: string): Opens {
  const unclosed = new Set<string>();
  let counted = 0;
  return (quote, index) => {
    for (const [mark] of text.slice(counted, index).matchAll(/\\.|["']/g)) {
      if (!unclosed.delete(mark)) unclosed.add(mark);
    }
    counted = index;
    return quote.length === 1 && !unclosed.has(quote);
  };
}

function maskFirstWord(value: string): string {
  const end = value.search(/\s|$/);
  return maskValue(value.slice(0, end)) + maskText(value.slice(end));
}

function replacement(match: RegExpExecArray, opens: Opens): string {
  const found = match.groups as Partial<Record<string, string>>;
  const [whole] = match;
  const after = match.input.slice(match.index + whole.length, match.index + whole.length + 8);
  const { introduction = '', lead = '', open = '' } = found;

  if (found.token) return SECRET;
  if (found.pem !== undefined) return found.pemStart + maskKeyBlock(found.pem, after === '-----END');
  if (found.password) return found.user + maskValue(found.password);
  if (found.cookies) return found.cookieName + found.cookies.replace(/=[^;]+/g, `=${CREDENTIAL}`);
  if (found.bearer) return found.scheme + CREDENTIAL;
  if (found.quoted) {
    // In `env "TOKEN="x reboot ""` the quote opens nothing, and the second word is a program.
    const isOneWord = !/\w=$/.test(introduction) || opens(open, match.index + introduction.length);
    return introduction + open + (isOneWord ? maskValue : maskFirstWord)(found.quoted);
  }
  if (found.bare) {
    const plain = lead === '' && isProseOrCode(introduction, found.bare, after);
    return introduction + lead + (plain ? maskText(found.bare) : maskBare(found.bare));
  }
  if (found.card) return isCardNumber(whole) ? PII : whole;
  if (found.iban) return isIban(whole) ? PII : whole;
  return PII;
}

/** Replaces each secret in the text with a placeholder, and leaves the rest, shell syntax above all, as it was. */
export function maskText(text: string): string {
  let masked = '';
  let from = 0;
  let opens: Opens | undefined;
  for (;;) {
    // Set each time round, since a replacement may scan its own part with this same RegExp.
    SECRETS.lastIndex = from;
    const match = SECRETS.exec(text);
    if (match === null) return masked + text.slice(from);
    masked += text.slice(from, match.index) + replacement(match, (opens ??= quoteCounter(text)));
    from = match.index + match[0].length;
  }
}
