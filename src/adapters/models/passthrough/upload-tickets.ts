import { createCipheriv, createDecipheriv, createHmac, randomBytes } from 'node:crypto';
import type { Headers } from '../headers.js';
import type { Route } from '../routes.js';

const IV_BYTES = 12;
const TAG_BYTES = 16;

/** All that the proxy needs to go on with a Gemini upload. */
export interface Ticket {
  /** That of the provider's upload URL, which is as good as a key, and may hold one. */
  readonly query: string;
  /** The name of the virtual key that started it. Some clients send no key with the file. */
  readonly keyName?: string;
  /** Or else the client's own key, which tells whose its secrets are. */
  readonly ownKey?: string;
  /** The request that started it, unless that is too long for a URL. */
  readonly start?: { readonly headers: Headers; readonly body: string };
}

const placeOf = ({ upstream, path }: Route): Buffer => Buffer.from(`${upstream.name} ${path}`);

/** Seals a ticket into the upload URL that the client is given, so that any replica can take the file. */
export class UploadTickets {
  readonly #key: Buffer;

  constructor(hashKey: Buffer) {
    // The byte 0xff is in no UTF-8 text, so no hash in the journal can be this one.
    this.#key = createHmac('sha256', hashKey).update('\xffupload tickets', 'latin1').digest();
  }

  seal(ticket: Ticket, route: Route): string {
    const iv = randomBytes(IV_BYTES);
    const cipher = createCipheriv('aes-256-gcm', this.#key, iv).setAAD(placeOf(route));
    const sealed = [cipher.update(JSON.stringify(ticket)), cipher.final()];
    return Buffer.concat([iv, cipher.getAuthTag(), ...sealed]).toString('base64url');
  }

  /** The ticket in a request's URL, if it has one that was made for that route. */
  open(route: Route): Ticket | undefined {
    const bytes = Buffer.from(new URLSearchParams(route.query).get('upload_id') ?? '', 'base64url');
    try {
      const decipher = createDecipheriv('aes-256-gcm', this.#key, bytes.subarray(0, IV_BYTES), {
        authTagLength: TAG_BYTES,
      });
      decipher.setAAD(placeOf(route)).setAuthTag(bytes.subarray(IV_BYTES, IV_BYTES + TAG_BYTES));
      const plain = [decipher.update(bytes.subarray(IV_BYTES + TAG_BYTES)), decipher.final()];
      return JSON.parse(Buffer.concat(plain).toString()) as Ticket;
    } catch {
      return undefined;
    }
  }
}
