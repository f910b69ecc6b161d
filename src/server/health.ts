import type { AddressInfo } from 'node:net';
import { fastify } from 'fastify';
import { messageOf, UserError } from '../errors.js';

export interface HealthOptions {
  readonly host: string;
  /** 0 takes any free port. */
  readonly port: number;
  /** Why the bridge is not governing right now. Empty when it is. */
  readonly problems: () => string[];
}

export interface HealthServer {
  readonly port: number;
  close(): Promise<void>;
}

function listenFailure(error: unknown, host: string, port: number): UserError {
  const { code } = error as NodeJS.ErrnoException;
  if (code === 'EADDRINUSE') return new UserError(`Port ${port} on ${host} is in use. Set BRIDGE_PORT to a free port.`);
  return new UserError(
    `Cannot listen on ${host}, port ${port}: ${messageOf(error)}. Check BRIDGE_HOST and BRIDGE_PORT.`,
  );
}

/** `/healthz` says that the process is alive, and `/readyz` that it is governing. */
export async function startHealthServer({ host, port, problems }: HealthOptions): Promise<HealthServer> {
  // A probe's open connection must not hold up shutdown.
  const app = fastify({ forceCloseConnections: true });
  app.get('/healthz', () => ({ alive: true }));
  app.get('/readyz', (_request, reply) => {
    const found = problems();
    const ready = found.length === 0;
    return reply.code(ready ? 200 : 503).send({ ready, problems: found });
  });

  try {
    await app.listen({ host, port });
  } catch (error) {
    await app.close();
    throw listenFailure(error, host, port);
  }
  return { port: (app.server.address() as AddressInfo).port, close: () => app.close() };
}
