import type { FastifyInstance } from 'fastify';
import { z } from 'zod';
import type { Snapshot } from '../../../journal/journal.js';
import { decisionsOverTime, type Recent } from '../../../insights/report/recent.js';
import { ApiError } from '../api-error.js';
import { parse, periodIn } from '../input.js';
import type { Rules, Stats } from '../replies.js';
import { type RulesInForce, rulesReply } from './rules-reply.js';

const DEFAULT_PERIOD_MS = 3_600_000;

export function countRoutes(
  api: FastifyInstance,
  recent: () => Promise<Snapshot<Recent>>,
  inForce: () => RulesInForce,
): void {
  api.get('/stats', async ({ query }): Promise<Stats> => {
    const { since, until } = periodIn(query, DEFAULT_PERIOD_MS);
    const { seq, state } = await recent();
    const decisions = decisionsOverTime(state, since.getTime(), until.getTime());
    if (!decisions) throw new ApiError(400, 'bad_request', 'Stats go back two years. Ask /api/report for more.');
    return { ...decisions, seq };
  });

  api.get('/rules', async ({ query }): Promise<Rules> => {
    parse(z.strictObject({}), query);
    const { state } = await recent();
    return rulesReply(inForce(), state);
  });
}
