import { generateKeyPairSync, verify } from 'node:crypto';
import { PublicKeys } from '../../../src/journal/signing/public-keys.js';
import { newSigningKey, parsePublicKey, Signer } from '../../../src/journal/signing/signer.js';

describe('Signer', () => {
  it('takes the same key as base64 and as hex', () => {
    const key = newSigningKey();
    expect(new Signer(Buffer.from(key, 'base64').toString('hex')).publicKey).toBe(new Signer(`${key}\n`).publicKey);
  });

  it('takes a PEM key, and makes signatures that any Ed25519 tool can check', () => {
    const { privateKey, publicKey } = generateKeyPairSync('ed25519');
    const signed = new Signer(privateKey.export({ type: 'pkcs8', format: 'pem' }).toString()).sign('test', 'text');
    expect(signed.public_key).toBe(parsePublicKey(publicKey.export({ type: 'spki', format: 'pem' }).toString()));
    const bytes = Buffer.from('trueforge-bridge test\ntext');
    expect(verify(null, bytes, publicKey, Buffer.from(signed.signature, 'base64'))).toBe(true);
  });

  it.each([
    ['a word', 'secret'],
    ['a passphrase of 43 letters', 'a'.repeat(43)],
    ['a public key', new Signer(newSigningKey()).publicKey],
    ['another kind of key', generateKeyPairSync('x25519').privateKey.export({ type: 'pkcs8', format: 'pem' })],
  ])('refuses %s without quoting it', (_, secret) => {
    expect(() => new Signer(secret.toString(), 'KEY')).toThrow(
      new Error('KEY is not an Ed25519 key. Make one with "openssl rand -base64 32".'),
    );
  });
});

describe('PublicKeys', () => {
  it('accepts a signature only once its key is journalled, and only for its purpose and text', () => {
    const signer = new Signer(newSigningKey());
    const signed = signer.sign('erase', 'text');
    const keys = new PublicKeys();
    expect(keys.verifies('erase', 'text', signed)).toBe(false);
    keys.see({ event: 'signing_key', at: new Date().toISOString(), public_key: signer.publicKey });
    expect(keys.verifies('erase', 'text', signed)).toBe(true);
    expect(keys.verifies('checkpoint', 'text', signed)).toBe(false);
    expect(keys.verifies('erase', 'other', signed)).toBe(false);
  });
});
