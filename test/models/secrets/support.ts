import { generateKeyPairSync } from 'node:crypto';
import { PLACEHOLDERS } from '../../../src/scanning/secrets/placeholder.js';
import { Vault } from '../../../src/core/secrets/vault.js';

export const PRIVATE_KEY = generateKeyPairSync('rsa', { modulusLength: 1024 }).privateKey.export({
  type: 'pkcs8',
  format: 'pem',
}) as string;

export const KEY_LINES = PRIVATE_KEY.trim().split('\n').slice(1, -1);

export const newVault = (options = {}) => new Vault({ key: Buffer.alloc(32), mark: 'p', handling: {}, ...options });

export const ANA = { owner: 'ana', sessionId: 's1' };

/** With `#` for each placeholder. */
export const shown = (text) => text.replace(PLACEHOLDERS, '#');

/** The user's first words in a request of any of the APIs. */
export function promptIn({ body: { messages, input, contents } }) {
  const content = messages?.[0].content ?? input?.[0]?.content ?? input ?? contents[0].parts[0].text;
  return typeof content === 'string' ? content : content[0].text;
}

export const placeholdersIn = ({ text }) => text.match(PLACEHOLDERS) ?? [];
