import { timingSafeEqual } from 'node:crypto';
import type { FastifyInstance, FastifyRequest } from 'fastify';
import type { Actor } from '../../journal/control-events.js';
import {
  actorOf,
  hashOfKey,
  isInForce,
  keyFor,
  type Keyring,
  mayApprove,
  whyRefused,
} from '../../core/keys/keyring.js';
import type { KeyRole } from '../../journal/key-events.js';
import { ApiError, noSuchRoute, replyWithError } from './api-error.js';

export interface ApiCaller {
  readonly actor: Actor;
  readonly mayApprove: boolean;
  readonly isAdmin: boolean;
  /** For a reply that outlasts its request. */
  readonly isRevoked: () => boolean;
}

declare module 'fastify' {
  interface FastifyRequest {
    /** Set on every route under `/api`. */
    caller: ApiCaller;
  }
}

/** Knows the bearers of some other kind of secret. */
export type Identify = (secret: string) => Promise<ApiCaller | undefined>;

export const callerAs = (actor: Actor, role: KeyRole, isRevoked: () => boolean): ApiCaller => ({
  actor,
  mayApprove: mayApprove(role),
  isAdmin: role === 'admin',
  isRevoked,
});

function callerWith(secret: string, token: string, keyring: Keyring): ApiCaller | undefined {
  const hash = hashOfKey(secret);
  if (timingSafeEqual(Buffer.from(hash), Buffer.from(hashOfKey(token))))
    return callerAs({ name: 'operator', via: 'token' }, 'admin', () => false);
  const key = keyFor(keyring, secret);
  if (!key || key.role === 'proxy' || key.role === 'agent') return undefined;
  return callerAs(actorOf(key), key.role, () => !isInForce(keyring[hash] ?? key));
}

const onlyReads = ({ method }: FastifyRequest): boolean => method === 'GET' || method === 'HEAD';

/**
 * Every path of `api` then needs the token, a named key or a sign-in, and a change needs the right to approve. The secret is taken
 * from the Authorization header alone, which no browser adds by itself, and no reply lets another site set it.
 */
export function requireCaller(api: FastifyInstance, token: string, keyring: Keyring, identify?: Identify): void {
  api.decorateRequest('caller');
  api.setErrorHandler(replyWithError);
  api.setNotFoundHandler(noSuchRoute);
  api.addHook('onRequest', async (request, reply) => {
    reply.headers({ 'cache-control': 'no-store', 'x-content-type-options': 'nosniff' });
    const secret = /^Bearer +(\S+)$/i.exec(request.headers.authorization ?? '')?.[1];
    const caller =
      secret === undefined ? undefined : (callerWith(secret, token, keyring) ?? (await identify?.(secret)));
    if (!caller) {
      reply.header('www-authenticate', 'Bearer');
      const message = secret
        ? (whyRefused(keyring, secret) ?? 'The token or key is wrong or revoked.')
        : 'Send the token or a key as a bearer token.';
      throw new ApiError(401, 'unauthorized', message);
    }
    if (!onlyReads(request) && !caller.mayApprove)
      throw new ApiError(
        403,
        'read_only',
        caller.actor.via === 'sso' ? 'Your groups may only read.' : 'This key is read-only.',
      );
    request.caller = caller;
  });
}
