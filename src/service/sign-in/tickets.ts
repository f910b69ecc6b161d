import { hkdfSync } from 'node:crypto';
import { jwtVerify, SignJWT } from 'jose';
import type { SignInSettings } from '../settings/sign-in-settings.js';

/** Signs values for one purpose, so that any replica can take them back and none need keep them. */
export class Tickets<Value> {
  readonly #key: Uint8Array;

  /** Another token, identity provider or client gives another key. */
  constructor(purpose: string, token: string, { issuer, clientId }: SignInSettings) {
    this.#key = new Uint8Array(hkdfSync('sha256', token, JSON.stringify([issuer, clientId]), purpose, 32));
  }

  issue(value: Value, lifeMs: number): Promise<string> {
    const expiry = new Date(Date.now() + lifeMs);
    return new SignJWT({ value }).setProtectedHeader({ alg: 'HS256' }).setExpirationTime(expiry).sign(this.#key);
  }

  /** Undefined unless this signed it, and it has not expired. */
  read(ticket: string): Promise<{ value: Value; expiresAt: number } | undefined> {
    return jwtVerify<{ value: Value }>(ticket, this.#key, { algorithms: ['HS256'] }).then(
      ({ payload: { value, exp = 0 } }) => ({ value, expiresAt: exp * 1000 }),
      () => undefined,
    );
  }
}
