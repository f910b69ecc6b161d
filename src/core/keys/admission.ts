import type { Headers } from '../../util/http/headers.js';
import { type Key, keyFor, type Keyring } from './keyring.js';

/** Browsers add these, and a page cannot take them off. Every POST has an origin, even under a rebound host name. */
export const isFromPage = (headers: Headers): boolean =>
  headers.origin !== undefined || headers['sec-fetch-site'] !== undefined;

export const bearerIn = ({ authorization = '' }: Headers): string | undefined =>
  /^Bearer +(\S+)$/i.exec(String(authorization))?.[1];

/** A revoked key counts too: revoking the last one must not let everybody in. */
export const hasEverHad = (keyring: Keyring, role: Key['role']): boolean =>
  Object.values(keyring).some((key) => key.role === role);

/** Also finds a key that another process made a moment ago. `refresh` brings the keyring up to date with the journal. */
export async function freshKeyFor(
  keyring: Keyring,
  secret: string,
  refresh: () => Promise<void>,
): Promise<Key | undefined> {
  const known = keyFor(keyring, secret);
  if (known) return known;
  await refresh().catch(() => undefined);
  return keyFor(keyring, secret);
}
