import { existsSync, readFileSync } from 'node:fs';
import { newSigningKey, Signer } from '../../journal/signing/signer.js';
import { messageOf, UserError } from '../../util/errors.js';
import { variable } from './environment.js';
import { besideStore, writeOnce } from './token.js';

/**
 * The key in BRIDGE_SIGNING_KEY, or else one that is kept beside a SQLite store, and generated if `create` is set.
 * Undefined means that this process runs unsigned.
 */
export function signingKey({ create }: { create: boolean }): Signer | undefined {
  const given = variable('BRIDGE_SIGNING_KEY');
  if (given) return new Signer(given, 'BRIDGE_SIGNING_KEY');
  const file = besideStore('signing-key');
  if (!file || (!create && !existsSync(file))) return undefined;
  let text: string;
  try {
    if (!existsSync(file)) writeOnce(file, newSigningKey());
    text = readFileSync(file, 'utf8');
  } catch (error) {
    throw new UserError(
      `Cannot keep a signing key in ${file}. Set BRIDGE_SIGNING_KEY, or mend this: ${messageOf(error)}`,
    );
  }
  return new Signer(text, `The key in ${file}`);
}
