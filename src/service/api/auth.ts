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

function callerWith(secret: string, token: string, keyring: Keyring): ApiCaller | undefined {
  const hash = hashOfKey(secret);
  if (timingSafeEqual(Buffer.from(hash), Buffer.from(hashOfKey(token)))) {
    return { actor: { name: 'operator', via: 'token' }, mayApprove: true, isAdmin: true, isRevoked: () => false };
  }
  const key = keyFor(keyring, secret);
  if (!key || key.role === 'proxy' || key.role === 'agent') return undefined;
  return {
    actor: actorOf(key),
    mayApprove: mayApprove(key.role),
    isAdmin: key.role === 'admin',
    isRevoked: () => !isInForce(keyring[hash] ?? key),
  };
}

const onlyReads = ({ method }: FastifyRequest): boolean => method === 'GET' || method === 'HEAD';

/**
 * Every path of `api` then needs the token or a named key, and a change needs the right to approve. The secret is taken
 * from the Authorization header alone, which no browser adds by itself, and no reply lets another site set it.
 */
export function requireCaller(api: FastifyInstance, token: string, keyring: Keyring): void {
  api.decorateRequest('caller');
  api.setErrorHandler(replyWithError);
  api.setNotFoundHandler(noSuchRoute);
  api.addHook('onRequest', (request, reply, done) => {
    reply.headers({ 'cache-control': 'no-store', 'x-content-type-options': 'nosniff' });
    const secret = /^Bearer +(\S+)$/i.exec(request.headers.authorization ?? '')?.[1];
    const caller = secret === undefined ? undefined : callerWith(secret, token, keyring);
    if (!caller) {
      reply.header('www-authenticate', 'Bearer');
      const message = secret
        ? (whyRefused(keyring, secret) ?? 'The token or key is wrong or revoked.')
        : 'Send the token or a key as a bearer token.';
      throw new ApiError(401, 'unauthorized', message);
    }
    if (!onlyReads(request) && !caller.mayApprove) throw new ApiError(403, 'read_only', 'This key is read-only.');
    request.caller = caller;
    done();
  });
}
