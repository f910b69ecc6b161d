import { isObject } from '../policy/call.js';

// Bodies are read loosely, and no schema is applied, so that whatever the proxy does not know passes through.

export type Json = Record<string, unknown>;

const NOTHING: Json = Object.freeze({});

export const objectOf = (value: unknown): Json => (isObject(value) ? value : NOTHING);

export const objectsOf = (value: unknown): Json[] => (Array.isArray(value) ? value.filter(isObject) : []);

export const textOf = (value: unknown): string | undefined =>
  typeof value === 'string' && value !== '' ? value : undefined;

export const numberOf = (value: unknown): number | undefined => (typeof value === 'number' ? value : undefined);

export function parseObject(text: string): Json | undefined {
  try {
    const value: unknown = JSON.parse(text);
    return isObject(value) ? value : undefined;
  } catch {
    return undefined;
  }
}
