import type { FastifyInstance } from 'fastify';
import { z } from 'zod';
import { INCIDENT_TYPES, SEVERITIES } from '../../insights/findings/finding.js';
import { type IncidentList, STATUSES } from '../../insights/findings/incident.js';
import {
  AlreadyResolved,
  incidentNamed,
  MAX_NOTE_LENGTH,
  NoSuchIncident,
  resolveIncident,
  setTier,
  tierOf,
} from '../../insights/findings/store/commands.js';
import type { Findings } from '../../insights/findings/store/findings.js';
import { TIERS } from '../../journal/activity-events.js';
import type { Journal } from '../../journal/journal.js';
import { ApiError } from './api-error.js';
import { parse, period, text, wholeNumber } from './input.js';

export const listQuery = z.strictObject({
  type: z.enum(INCIDENT_TYPES).optional(),
  status: z.enum(STATUSES).optional(),
  open: z.stringbool({ truthy: ['true'], falsy: ['false'] }).optional(),
  severity: z.enum(SEVERITIES).optional(),
  session: text.optional(),
  ...period,
  page: wholeNumber(1, 1_000_000).default(1),
  limit: wholeNumber(1, 100).default(20),
});
const named = z.object({ id: text });
export const resolution = z.strictObject({ note: z.string().trim().min(1).max(MAX_NOTE_LENGTH) });
export const label = z.strictObject({ tier: z.enum(TIERS) });

async function replying<Data>(work: Promise<Data>): Promise<{ data: Data }> {
  try {
    return { data: await work };
  } catch (error) {
    if (error instanceof NoSuchIncident) throw new ApiError(404, 'not_found', error.message);
    throw error instanceof AlreadyResolved ? new ApiError(409, 'already_resolved', error.message) : error;
  }
}

export function findingsRoutes(api: FastifyInstance, journal: Journal, findings: Findings): void {
  api.get('/v1/incidents', ({ query }): Promise<IncidentList> => {
    const { page, limit, ...filter } = parse(listQuery, query);
    return findings.list(filter, { page, limit });
  });
  api.get('/v1/incidents/:id', ({ params }) => replying(incidentNamed(findings, parse(named, params).id)));
  api.post('/v1/incidents/:id/resolve', ({ params, body, caller }) =>
    replying(resolveIncident(journal, findings, parse(named, params).id, parse(resolution, body).note, caller.actor)),
  );
  api.get('/v1/trust-scores', () => replying(findings.trustScores()));
  api.get('/v1/sessions/:id/tier', ({ params }) => replying(tierOf(journal, parse(named, params).id)));
  api.route({
    method: ['PUT', 'POST'],
    url: '/v1/sessions/:id/tier',
    handler: ({ params, body, caller }) =>
      replying(setTier(journal, { session_id: parse(named, params).id, ...parse(label, body) }, caller.actor)),
  });
}
