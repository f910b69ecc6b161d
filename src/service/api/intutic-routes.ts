import type { FastifyInstance } from 'fastify';
import { z } from 'zod';
import type { IntuticClients } from '../../adapters/agents/intutic-clients.js';
import { HoldsBody, HookEventsBody, HookGateBody } from '../../adapters/agents/intutic-schemas.js';
import { ApiError, replyWithError } from './api-error.js';
import { parse, text } from './input.js';

const Named = z.object({ id: text });

/** The control plane's routes that Intutic's clients call. The key says whose they are, whatever workspace they name. */
export function intuticRoutes(scope: FastifyInstance, clients: IntuticClients): void {
  scope.post('/api/v1/hook-gate', {
    handler: ({ body, identity }) => clients.hookGate(parse(HookGateBody, body), identity),
    // A client that fails open still refuses on this answer, and would not on a 413.
    errorHandler(error, request, reply) {
      const status = error instanceof ApiError ? error.status : (error.statusCode ?? 500);
      if (status === 401 || status >= 500) return replyWithError(error, request, reply);
      void reply.code(400).send({ allowed: false, code: 'INVALID_REQUEST', reason: error.message });
    },
  });
  scope.get('/api/v1/sop/rules', () => clients.rules());
  scope.post('/api/v1/hook-events', ({ body, identity }) =>
    clients.takeEvents(parse(HookEventsBody, body).events, identity),
  );
  scope.post('/api/v1/decisions', ({ body, identity }) =>
    clients.announceHolds(parse(HoldsBody, body).holds, identity),
  );
  // A client ignores a bypass that is not of the workspace it names.
  scope.get('/api/v1/decisions/approved-bypasses', ({ headers, identity }) =>
    clients.bypasses(String(headers['x-workspace-id'] ?? identity.workspace), identity),
  );
  scope.get('/api/v1/decisions/:id', async ({ params, identity }) => {
    const status = await clients.holdStatus(parse(Named, params).id, identity);
    if (status) return status;
    throw new ApiError(404, 'not_found', 'This key has no hold with that id.');
  });
}
