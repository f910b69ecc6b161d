import { randomBytes } from 'node:crypto';
import { UserError } from '../../util/errors.js';
import type { Actor } from '../../journal/control-events.js';
import type { KeyCreated, KeyRevoked, KeyRole } from '../../journal/key-events.js';
import { hashOfKey, type Key, keyNamed, type Keyring } from './keyring.js';

export const VIRTUAL_PREFIX = 'vk_';
const API_PREFIX = 'bk_';
const AGENT_PREFIX = 'ak_';
const API_KEY = new RegExp(`^(${API_PREFIX}|${AGENT_PREFIX})[\\da-f]{64}$`);
const PREFIXES: Partial<Record<KeyRole, string>> = { proxy: VIRTUAL_PREFIX, agent: AGENT_PREFIX };

/** The name under which the token's deeds are journalled. */
const TOKEN_NAME = 'operator';

export const newSecret = (role: KeyRole): string => (PREFIXES[role] ?? API_PREFIX) + randomBytes(32).toString('hex');

/** By its form, so that one of another store counts too. */
export const isApiKey = (secret: string): boolean => API_KEY.test(secret);

export type KeyRequest = Omit<KeyCreated, 'event' | 'key_hash'>;

export function createKey(keyring: Keyring, request: KeyRequest, secret: string): KeyCreated {
  if (request.name.toLowerCase() === TOKEN_NAME) {
    throw new UserError(`"${TOKEN_NAME}" is the token's name in the journal. Choose another.`);
  }
  const taken = keyNamed(keyring, request.name);
  if (taken) {
    const state = taken.revoked_at === undefined ? 'exists' : 'was revoked, and a name is never used twice';
    throw new UserError(`A key named ${taken.name} ${state}. Choose another name.`);
  }
  return { event: 'key_created', ...request, key_hash: hashOfKey(secret) };
}

export function existingKey(keyring: Keyring, name: string): Key {
  const key = keyNamed(keyring, name);
  if (!key) throw new UserError('No key has that name. "trueforge-bridge keys list" shows the names.');
  return key;
}

/** Revoking twice records nothing more. */
export function revokeKey(keyring: Keyring, name: string, by: Actor, at: string): KeyRevoked[] {
  const key = existingKey(keyring, name);
  return key.revoked_at === undefined ? [{ event: 'key_revoked', at, name: key.name, by }] : [];
}
