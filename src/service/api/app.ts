import type { AddressInfo } from 'node:net';
import { fastify, type FastifyInstance } from 'fastify';
import { messageOf, UserError } from '../../util/errors.js';
import { replyWithError } from './api-error.js';

export interface Address {
  readonly host: string;
  /** 0 takes any free port. */
  readonly port: number;
  readonly portVariable: string;
}

/** `/healthz` says that the process is alive, and `/readyz` that it is governing: that there are no `problems`. */
export function createApp(problems: () => string[]): FastifyInstance {
  // A probe's open connection must not hold up shutdown.
  const app = fastify({ forceCloseConnections: true, frameworkErrors: replyWithError });
  app.get('/healthz', () => ({ alive: true }));
  app.get('/readyz', (_request, reply) => {
    const found = problems();
    const ready = found.length === 0;
    return reply.code(ready ? 200 : 503).send({ ready, problems: found });
  });
  return app;
}

/** Resolves with the port. */
export async function listen(app: FastifyInstance, { host, port, portVariable }: Address): Promise<number> {
  try {
    await app.listen({ host, port });
  } catch (error) {
    await app.close();
    throw new UserError(
      (error as NodeJS.ErrnoException).code === 'EADDRINUSE'
        ? `Port ${port} on ${host} is in use. Set ${portVariable} to a free port.`
        : `Cannot listen on ${host}, port ${port}: ${messageOf(error)}. Check BRIDGE_HOST and ${portVariable}.`,
    );
  }
  return (app.server.address() as AddressInfo).port;
}
