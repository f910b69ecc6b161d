import { isSafeNumber, splitNumber, stringify } from 'lossless-json';

let exactNumbersWritten = 0;

/** A JSON number that a double would round, such as a 64-bit id. Only `stringifyJson` writes it as a number again. */
export class ExactNumber {
  constructor(readonly digits: string) {}

  get isWhole(): boolean {
    const { digits, exponent } = splitNumber(this.digits);
    return exponent >= digits.length - 1 && Number.isFinite(Number(this.digits));
  }

  toString(): string {
    return this.digits;
  }

  toJSON(): string {
    exactNumbersWritten += 1;
    return this.digits;
  }
}

/** Starts a number with too many digits, or too large an exponent, for a double to be sure to hold it. */
const IS_LONG = /^-?(?:\d[\d.]{15}|\d[\d.]{0,14}[eE][+-]?\d{3})/;
/** Such a number, from the part that makes it long. V8 skips ahead only for a run that is written out, and not for `{16}`. */
const LONG_END = new RegExp(String.raw`(?:${'[\\d.]'.repeat(16)}|\d[eE][\d+-]\d\d)[\d.eE+-]*`, 'g');
const LONG_START = /(?<=(?:^|[:,[])\s*(-?[\d.]{0,15}))/y;
const STRING_OR_NUMBER = /"[^"\\]*(?:\\.[^"\\]*)*"|(-?\d[\d.eE+-]*)/g;

const isRounded = (digits: string): boolean => IS_LONG.test(digits) && !isSafeNumber(digits);

/** The value of a JSON number's text. */
export const parseNumber = (digits: string): number | ExactNumber =>
  isRounded(digits) ? new ExactNumber(digits) : Number(digits);

/** A quick look, which digits inside a string can deceive. Tools' schemas often hold long numbers that are safe. */
export function mayHoldExactNumber(json: string): boolean {
  LONG_END.lastIndex = 0;
  for (let end; (end = LONG_END.exec(json));) {
    LONG_START.lastIndex = end.index;
    const start = LONG_START.exec(json)?.[1];
    if (start !== undefined && isRounded(start + end[0])) return true;
  }
  return false;
}

/** The numbers in valid JSON that `parseJson` keeps exact. */
export function exactNumbersIn(json: string): ExactNumber[] {
  if (!mayHoldExactNumber(json)) return [];
  return [...json.matchAll(STRING_OR_NUMBER)].flatMap(([, digits]) =>
    digits && isRounded(digits) ? new ExactNumber(digits) : [],
  );
}

/** Puts an `ExactNumber`, in place, wherever `value` has a number and `quoted` has text. */
function withDigits(value: unknown, quoted: unknown): unknown {
  if (typeof value === 'number' && typeof quoted === 'string') return new ExactNumber(quoted);
  if (typeof value !== 'object' || value === null) return value;
  const [fields, texts] = [value, quoted] as Record<string, unknown>[];
  for (const key of Object.keys(value)) fields![key] = withDigits(fields![key], texts![key]);
  return value;
}

/**
 * `JSON.parse`, but that it rounds no number. Text that has such a number is parsed again with that in quotes, which
 * takes far less time than a parser written in JavaScript.
 */
export function parseJsonOrThrow(text: string): unknown {
  const value: unknown = JSON.parse(text);
  if (typeof value !== 'number' && !mayHoldExactNumber(text)) return value;
  const quoted = text.replace(STRING_OR_NUMBER, (token, digits?: string) =>
    digits && isRounded(digits) ? `"${digits}"` : token,
  );
  return quoted.length === text.length ? value : withDigits(value, JSON.parse(quoted));
}

/** Undefined if the text is not JSON. The parser's own complaint is dropped, as it would quote the text. */
export function parseJson(text: string): unknown {
  try {
    return parseJsonOrThrow(text);
  } catch {
    return undefined;
  }
}

/** `JSON.parse` takes any depth, at which `JSON.stringify` and other walks run out of stack. */
export const isDeeperThan = (levels: number, value: unknown): boolean =>
  typeof value === 'object' &&
  value !== null &&
  (levels === 0 || Object.values(value).some((inner) => isDeeperThan(levels - 1, inner)));

const AS_DIGITS = [{ test: (value: unknown) => value instanceof ExactNumber, stringify: String }];

/** `JSON.stringify` for what `parseJson` gave. The native writer goes first, and shows whether it met an `ExactNumber`. */
export function stringifyJson(value: unknown, indent?: number): string {
  const before = exactNumbersWritten;
  const json = JSON.stringify(value, null, indent);
  return exactNumbersWritten === before ? json : stringify(value, null, indent, AS_DIGITS)!;
}

const STRING_OR_BRACE = /("[^"\\]*(?:\\.[^"\\]*)*")(\s*:)?|[{}]/g;

/** Whether an object in valid JSON has two fields of one name. Parsers differ on which they keep. */
export function repeatsAName(json: string): boolean {
  const open: Set<unknown>[] = [];
  for (const [token, text, colon] of json.matchAll(STRING_OR_BRACE)) {
    if (token === '{') open.push(new Set());
    else if (token === '}') open.pop();
    else if (colon) {
      const names = open.at(-1)!;
      if (names.size === names.add(JSON.parse(text!)).size) return true;
    }
  }
  return false;
}
