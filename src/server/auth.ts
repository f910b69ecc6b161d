import { timingSafeEqual } from 'node:crypto';
import type { FastifyInstance } from 'fastify';
import type { Actor } from '../journal/control-events.js';
import { hashOfKey, keyFor, type Keyring } from '../keys/keyring.js';

export interface Caller {
  readonly actor: Actor;
  readonly mayApprove: boolean;
}

declare module 'fastify' {
  interface FastifyRequest {
    /** Set on every route under `/api`. */
    caller: Caller;
  }
}

function callerWith(secret: string, token: string | undefined, keyring: Keyring): Caller | undefined {
  if (token !== undefined && timingSafeEqual(Buffer.from(hashOfKey(secret)), Buffer.from(hashOfKey(token)))) {
    return { actor: { name: 'operator', via: 'token' }, mayApprove: true };
  }
  const key = keyFor(keyring, secret);
  return key && key.role !== 'proxy'
    ? { actor: { name: key.name, via: 'key' }, mayApprove: key.role === 'approve' }
    : undefined;
}

/** Every route of `api` then needs the token or a named key, and one that changes anything needs the right to approve. */
export function requireCaller(api: FastifyInstance, token: string | undefined, keyring: Keyring): void {
  api.decorateRequest('caller');
  api.addHook('onRequest', async (request, reply) => {
    const caller = callerWith(/^Bearer +(\S+)$/i.exec(request.headers.authorization ?? '')?.[1] ?? '', token, keyring);
    if (!caller)
      return reply
        .code(401)
        .send({ error: { type: 'unauthorized', message: 'Send the token or a named key as a bearer token.' } });
    if (request.method !== 'GET' && !caller.mayApprove)
      return reply.code(403).send({ error: { type: 'read_only', message: 'This key is read-only.' } });
    request.caller = caller;
  });
}
