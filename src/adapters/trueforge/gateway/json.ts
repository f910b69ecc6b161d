import { isSafeNumber, LosslessNumber, parse, stringify } from 'lossless-json';

/** A number that a double cannot hold is a `LosslessNumber`, and every other value is as `JSON.parse` gives it. */
export type JsonObject = Readonly<Record<string, unknown>>;

/** A number with too many digits, or too large an exponent, for a double to be sure to hold it. */
const MAY_BE_INEXACT = /[:,[]\s*-?(?:[\d.]{16}|[\d.]{1,15}e[+-]?\d{3})/i;

export const isJsonObject = (value: unknown): value is JsonObject =>
  typeof value === 'object' && value !== null && !Array.isArray(value) && !(value instanceof LosslessNumber);

/** Of a repeated key the last wins, as in TrueForge. The exact parser is slow, so it is used only where it matters. */
export function parseExactly(text: string): unknown {
  if (!MAY_BE_INEXACT.test(text)) return JSON.parse(text);
  return parse(text, null, {
    parseNumber: (digits) => (isSafeNumber(digits) ? Number(digits) : new LosslessNumber(digits)),
    onDuplicateKey: ({ newValue }) => newValue,
  });
}

export const stringifyExactly = (value: object): string => stringify(value)!;
