import { existsSync, mkdirSync, readFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { newSigningKey, Signer } from '../../journal/signing/signer.js';
import { messageOf, UserError } from '../../util/errors.js';
import { checkpointFiles } from './checkpoint-files.js';
import { variable } from './environment.js';
import { besideStore, writeOnce } from './token.js';

const keyFile = (): string => besideStore('signing-key') ?? `${checkpointFiles().newest.path}.signing-key`;

/**
 * The key in BRIDGE_SIGNING_KEY, or else one that is kept in a file and generated at first use. The file is beside a
 * SQLite store, or beside the checkpoint file of PostgreSQL. A service always has a key.
 */
export function serviceSigningKey(): Signer {
  const given = variable('BRIDGE_SIGNING_KEY');
  if (given) return new Signer(given, 'BRIDGE_SIGNING_KEY');
  const file = keyFile();
  let text: string;
  try {
    if (!existsSync(file)) {
      mkdirSync(dirname(file), { recursive: true, mode: 0o700 });
      writeOnce(file, newSigningKey());
    }
    text = readFileSync(file, 'utf8');
  } catch (error) {
    throw new UserError(
      `Cannot keep a signing key in ${file}. Set BRIDGE_SIGNING_KEY, or mend this: ${messageOf(error)}`,
    );
  }
  return new Signer(text, `The key in ${file}`);
}

/**
 * The same for a command, where undefined means that it runs unsigned. `create` generates a key only beside SQLite:
 * otherwise every machine that can reach PostgreSQL would add a key of its own to the journal.
 */
export function signingKey({ create }: { create: boolean }): Signer | undefined {
  const mayCreate = create && besideStore('signing-key') !== undefined;
  return mayCreate || variable('BRIDGE_SIGNING_KEY') || existsSync(keyFile()) ? serviceSigningKey() : undefined;
}
