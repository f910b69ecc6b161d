import { hash } from 'node:crypto';
import type { Actor } from '../../journal/control-events.js';
import type { Fold } from '../../journal/fold.js';
import type { KeyCreated, KeyRole } from '../../journal/key-events.js';

export interface Key extends KeyCreated {
  readonly revoked_at?: string;
}

/** Every key ever made, by its hash. */
export type Keyring = Record<string, Key>;

export const keyringFold: Fold<Keyring> = {
  name: 'keys/1',
  events: ['key_created', 'key_revoked'],
  initial: () => ({}),
  evolve(keyring, { event }) {
    if (event.event === 'key_created') keyring[event.key_hash] = event;
    if (event.event !== 'key_revoked') return;
    for (const key of Object.values(keyring)) {
      if (key.name === event.name) keyring[key.key_hash] = { revoked_at: event.at, ...key };
    }
  },
};

export const hashOfKey = (secret: string): string => hash('sha256', secret);

/** A time that cannot be read counts as past. */
export const hasExpired = ({ expires_at }: Pick<Key, 'expires_at'>): boolean =>
  expires_at !== undefined && !(Date.now() < Date.parse(expires_at));

export const isInForce = (key: Key): boolean => key.revoked_at === undefined && !hasExpired(key);

export const actorOf = ({ name, member, groups }: Key): Actor => ({
  name,
  via: 'key',
  ...(member !== undefined && member !== name && { member }),
  ...(groups && { groups }),
});

export const mayApprove = (role: KeyRole): boolean => role === 'approve' || role === 'admin';

/** Only hashes are compared, so the time that it takes says nothing of a key. */
export function keyFor(keyring: Keyring, secret: string): Key | undefined {
  const key = keyring[hashOfKey(secret)];
  return key && isInForce(key) ? key : undefined;
}

/** For a secret that `keyFor` did not take. Only its holder learns why. */
export function whyRefused(keyring: Keyring, secret: string): string | undefined {
  const key = keyring[hashOfKey(secret)];
  if (key?.role === 'agent' && isInForce(key))
    return 'An agent key only has calls judged, and does not open this path.';
  return key && !key.revoked_at && hasExpired(key) ? `The key ${key.name} expired at ${key.expires_at}.` : undefined;
}

/** Names are told apart by more than case, so that no approver can pass for another. */
export const keyNamed = (keyring: Keyring, name: string): Key | undefined =>
  Object.values(keyring).find((key) => key.name.toLowerCase() === name.toLowerCase());
