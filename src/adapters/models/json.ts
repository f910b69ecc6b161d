import { isObject } from '../../policy/call.js';
import { ExactNumber, parseJson } from '../../util/json.js';

// Bodies are read loosely, and no schema is applied, so that whatever the proxy does not know passes through.

export type Json = Record<string, unknown>;

const NOTHING: Json = Object.freeze({});

export const objectOf = (value: unknown): Json => (isObject(value) ? value : NOTHING);

export const objectsOf = (value: unknown): Json[] => (Array.isArray(value) ? value.filter(isObject) : []);

export const textOf = (value: unknown): string | undefined =>
  typeof value === 'string' && value !== '' ? value : undefined;

export const numberOf = (value: unknown): number | undefined =>
  typeof value === 'number' || value instanceof ExactNumber ? Number(value) : undefined;

/** How many choices a request asks for. Providers take the number as text too. */
export const countOf = (value: unknown): number => Math.max(1, Number(numberOf(value) ?? textOf(value)) || 1);

/** No number is rounded, so write the result back with `stringifyJson`. */
export function parseObject(text: string): Json | undefined {
  const value = parseJson(text);
  return isObject(value) ? value : undefined;
}
