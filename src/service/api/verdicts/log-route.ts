import type { FastifyInstance } from 'fastify';
import { z } from 'zod';
import type { Journal } from '../../../journal/journal.js';
import { type List, paging, parse, period, text } from '../input.js';
import type { LogItem } from '../replies.js';
import { eventFilter } from './filter.js';

export const logQuery = z.strictObject({
  ...eventFilter,
  ...period,
  ...paging,
  q: text.optional(),
});

export function logRoute(api: FastifyInstance, journal: Journal): void {
  api.get('/log', async ({ query }): Promise<List<LogItem>> => {
    const { session, agent, q, before, limit, ...filter } = parse(logQuery, query);
    const { entries, next } = await journal.page(
      { ...filter, sessionId: session, contains: q },
      { beforeSeq: before, limit },
    );
    const wanted = entries.filter(({ event }) => agent === undefined || ('agent' in event && event.agent === agent));
    return { data: wanted.map(({ seq, event }) => ({ seq, ...event })), next };
  });
}
