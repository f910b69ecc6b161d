import { createHash } from 'node:crypto';
import { inspect } from 'node:util';
import { isObject } from '../../policy/call.js';
import { MAX_DEPTH } from './limits.js';
import { isTextual } from './read.js';

/** Built as text, since an object would put keys such as "10" and "9" back in numeric order. */
function canonicalJson(value: unknown): string {
  if (Array.isArray(value)) return `[${Array.from(value, canonicalJson).join(',')}]`;
  if (!isObject(value) || isTextual(value)) return JSON.stringify(value) ?? 'null';
  const members = Object.keys(value)
    .filter((key) => value[key] !== undefined)
    .sort()
    .map((key) => `${JSON.stringify(key)}:${canonicalJson(value[key])}`);
  return `{${members.join(',')}}`;
}

function describe(input: unknown): string {
  try {
    return canonicalJson(input);
  } catch {
    // Such input is always denied, so its hash only has to be steady.
    return inspect(input, { depth: MAX_DEPTH, sorted: true, customInspect: false });
  }
}

export const sha256 = (text: string): string => createHash('sha256').update(text).digest('hex');

/** Intutic's `targetHash`: SHA-256 of the input as compact JSON with sorted keys. It takes anything. */
export const inputHash = (input: unknown): string => sha256(describe(input));
