import { createCipheriv, createDecipheriv, hkdfSync, randomBytes } from 'node:crypto';

const CIPHER = 'aes-256-gcm';
const IV_BYTES = 12;
const TAG_BYTES = 16;

/** Encrypts text for one owner. Every replica has the same secret, and nobody else can read or forge what is sealed. */
export class Seal {
  #key: Buffer | undefined;

  constructor(
    private readonly secret: Buffer,
    private readonly owner: readonly unknown[],
  ) {}

  close(text: string): Buffer {
    const iv = randomBytes(IV_BYTES);
    const cipher = createCipheriv(CIPHER, this.#ownKey(), iv);
    return Buffer.concat([iv, cipher.update(text), cipher.final(), cipher.getAuthTag()]);
  }

  /** Undefined if it was changed, or sealed for another owner or with another secret. */
  open(sealed: Buffer): string | undefined {
    try {
      const iv = sealed.subarray(0, IV_BYTES);
      const decipher = createDecipheriv(CIPHER, this.#ownKey(), iv, { authTagLength: TAG_BYTES });
      decipher.setAuthTag(sealed.subarray(-TAG_BYTES));
      return Buffer.concat([decipher.update(sealed.subarray(IV_BYTES, -TAG_BYTES)), decipher.final()]).toString();
    } catch {
      return undefined;
    }
  }

  #ownKey(): Buffer {
    return (this.#key ??= Buffer.from(hkdfSync('sha256', this.secret, JSON.stringify(this.owner), 'hidden_turns', 32)));
  }
}
