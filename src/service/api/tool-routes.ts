import type { FastifyInstance } from 'fastify';
import { z } from 'zod';
import { acceptChange, NoChangeError, type Pin, type Pins } from '../../core/pins/pins.js';
import type { Journal } from '../../journal/journal.js';
import type { ToolAccepted } from '../../journal/pin-events.js';
import { ApiError } from './api-error.js';
import { type List, parse, text } from './input.js';

export const ToolsQuery = z.strictObject({ server: text.optional() });
export const AcceptBody = z.strictObject({ server: text, tool: text, hash: text.optional() });

export function toolRoutes(api: FastifyInstance, journal: Journal, latest: () => Promise<Pins>): void {
  api.get('/tools', async ({ query }): Promise<List<Pin>> => {
    const { server } = parse(ToolsQuery, query);
    return { data: Object.values(await latest()).filter((pin) => server === undefined || pin.server === server) };
  });

  api.post('/tools/accept', async ({ body, caller }): Promise<ToolAccepted> => {
    const acceptance = { ...parse(AcceptBody, body), by: caller.actor };
    try {
      // It names its version, so a change that comes in between is not accepted with it.
      const accepted = acceptChange(await latest(), acceptance, new Date().toISOString());
      await journal.append([accepted]);
      return accepted;
    } catch (error) {
      throw error instanceof NoChangeError ? new ApiError(409, 'no_such_change', error.message) : error;
    }
  });
}
