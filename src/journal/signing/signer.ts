import { createPrivateKey, createPublicKey, type KeyObject, randomBytes, sign, verify } from 'node:crypto';
import { UserError } from '../../util/errors.js';
import type { Signature } from './events.js';

/** In PKCS #8, an Ed25519 key is these bytes and then its own 32. */
const PKCS8_PREFIX = Buffer.from('302e020100300506032b657004220420', 'hex');

/** The purpose is signed too, so that no signature can pass for that of another kind of record. */
const message = (purpose: string, text: string): Buffer => Buffer.from(`trueforge-bridge ${purpose}\n${text}`);

const asText = (key: KeyObject): string => key.export({ type: 'spki', format: 'der' }).toString('base64');

const withoutArmor = (text: string): Buffer => Buffer.from(text.replace(/-----[A-Z ]+-----/g, ''), 'base64');

function ed25519(parse: () => KeyObject): KeyObject | undefined {
  try {
    const key = parse();
    return key.asymmetricKeyType === 'ed25519' ? key : undefined;
  } catch {
    return undefined;
  }
}

const publicKeyFrom = (text: string): KeyObject | undefined =>
  ed25519(() => createPublicKey({ key: withoutArmor(text), format: 'der', type: 'spki' }));

function privateKeyFrom(text: string): KeyObject | undefined {
  const bytes = /^[\da-f]{64}$/i.test(text) ? Buffer.from(text, 'hex') : withoutArmor(text);
  // Any 43 letters would decode to 32 bytes, so a passphrase is told apart by the padding.
  if (bytes.length === 32 && !/^([\da-f]{64}|[\w+/-]{43}=)$/i.test(text)) return undefined;
  const key = bytes.length === 32 ? Buffer.concat([PKCS8_PREFIX, bytes]) : bytes;
  return ed25519(() => createPrivateKey({ key, format: 'der', type: 'pkcs8' }));
}

export const newSigningKey = (): string => randomBytes(32).toString('base64');

/** A public key as the journal writes it, from that or from a PEM file's text. */
export function parsePublicKey(text: string): string | undefined {
  const key = publicKeyFrom(text);
  return key && asText(key);
}

/** Holds the private key, which is never in the store. */
export class Signer {
  readonly publicKey: string;
  readonly #key: KeyObject;

  /** `secret` is 32 bytes in base64 or hex, or an Ed25519 key in PEM. `name` says in messages where it came from. */
  constructor(secret: string, name = 'The signing key') {
    const key = privateKeyFrom(secret.trim());
    if (!key) throw new UserError(`${name} is not an Ed25519 key. Make one with "openssl rand -base64 32".`);
    this.#key = key;
    this.publicKey = asText(createPublicKey(key));
  }

  sign(purpose: string, text: string): Signature {
    return { public_key: this.publicKey, signature: sign(null, message(purpose, text), this.#key).toString('base64') };
  }
}

/** Whether the key that a signature names made it. That says nothing of whose key it is. */
export function isSigned(purpose: string, text: string, { public_key, signature }: Signature): boolean {
  const key = typeof signature === 'string' ? publicKeyFrom(public_key) : undefined;
  return key !== undefined && verify(null, message(purpose, text), key, Buffer.from(signature, 'base64'));
}
