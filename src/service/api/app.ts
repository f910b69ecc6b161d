import { once } from 'node:events';
import { createServer, type RequestListener, type Server } from 'node:http';
import type { AddressInfo } from 'node:net';
import { fastify, type FastifyInstance } from 'fastify';
import { messageOf, UserError } from '../../util/errors.js';
import { replyWithError } from './api-error.js';
import { stringifyJson } from '../../util/json.js';

/** Longer than the minute for which most load balancers keep an idle connection. */
const KEEP_ALIVE_MS = 72_000;
/** Room for every open chat to connect again at once. */
const BACKLOG = 4096;

export interface Port {
  /** 0 takes any free port. */
  readonly port: number;
  readonly portVariable: string;
}

export interface Address extends Port {
  readonly host: string;
}

/** `/healthz` says that the process is alive, and `/readyz` that it is governing: that there are no `problems`. */
export function createApp(problems: () => string[]): FastifyInstance {
  // A probe's open connection must not hold up shutdown.
  const app = fastify({ forceCloseConnections: true, frameworkErrors: replyWithError });
  app.setReplySerializer((reply) => stringifyJson(reply));
  app.get('/healthz', () => ({ alive: true }));
  app.get('/readyz', (_request, reply) => {
    const found = problems();
    const ready = found.length === 0;
    return reply.code(ready ? 200 : 503).send({ ready, problems: found });
  });
  return app;
}

function cannotListen(error: unknown, { host, port, portVariable }: Address): UserError {
  return new UserError(
    (error as NodeJS.ErrnoException).code === 'EADDRINUSE'
      ? `Port ${port} on ${host} is in use. Set ${portVariable} to a free port.`
      : `Cannot listen on ${host}, port ${port}: ${messageOf(error)}. Check BRIDGE_HOST and ${portVariable}.`,
  );
}

export const portOf = (server: Server): number => (server.address() as AddressInfo).port;

/** Resolves with the port. */
export async function listen(app: FastifyInstance, address: Address): Promise<number> {
  try {
    await app.listen({ host: address.host, port: address.port });
  } catch (error) {
    await app.close();
    throw cannotListen(error, address);
  }
  return portOf(app.server);
}

/** A server with no framework. With no listener for upgrades, Node hands those to `handle` like any other request. */
export async function listenPlainly(handle: RequestListener, address: Address): Promise<Server> {
  const server = createServer({ keepAliveTimeout: KEEP_ALIVE_MS, keepAlive: true }, handle);
  await once(server.listen({ host: address.host, port: address.port, backlog: BACKLOG }), 'listening').catch(
    (error: unknown) => Promise.reject(cannotListen(error, address)),
  );
  return server;
}
