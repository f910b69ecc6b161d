import { type Cipher, createCipheriv, createDecipheriv, createHash, type Decipher, hkdfSync } from 'node:crypto';
import { inspect } from 'node:util';
import type { RecordedCall } from '../../journal/events.js';
import { isObject } from '../../policy/call.js';
import { MAX_DEPTH } from './limits.js';
import { isTextual } from './read.js';
import { stringifyJson } from '../../util/json.js';

const CIPHER = 'aes-256-cbc';
const NO_SALT = Buffer.alloc(16);

const run = (cipher: Cipher | Decipher, hex: string): string => cipher.setAutoPadding(false).update(hex, 'hex', 'hex');

/** Built as text, since an object would put keys such as "10" and "9" back in numeric order. */
function canonicalJson(value: unknown): string {
  if (Array.isArray(value)) return `[${Array.from(value, canonicalJson).join(',')}]`;
  if (!isObject(value) || isTextual(value)) return stringifyJson(value) ?? 'null';
  const members = Object.keys(value)
    .filter((key) => value[key] !== undefined)
    .sort()
    .map((key) => `${stringifyJson(key)}:${canonicalJson(value[key])}`);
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

/**
 * Hides a hash from whoever lacks `key`, so that guesses at a masked secret cannot be tried against it. It is one
 * block cipher over the digest, with no salt: equal inputs must still compare, and Intutic needs the plain hash back.
 */
export const keyedHash = (hash: string, key: Buffer): string => run(createCipheriv(CIPHER, key, NO_SALT), hash);

/** The `inputHash` of the call that was recorded. */
export const plainHashOf = (
  { input_hash, keyed_hash }: Pick<RecordedCall, 'input_hash' | 'keyed_hash'>,
  key?: Buffer,
): string => (keyed_hash && key ? run(createDecipheriv(CIPHER, key, NO_SALT), input_hash) : input_hash);

/** The key comes from a secret that every replica has, and that is not in the store. */
export const hashKeyOf = (secret: string): Buffer => Buffer.from(hkdfSync('sha256', secret, '', 'input_hash', 32));
