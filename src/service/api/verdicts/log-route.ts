import type { FastifyInstance } from 'fastify';
import { z } from 'zod';
import type { Journal, Page } from '../../../journal/journal.js';
import { type List, paging, parse, period, seq, text } from '../input.js';
import type { LogCount, LogItem } from '../replies.js';
import { eventFilter, matches } from './filter.js';
import { storedWord } from './search.js';

const COUNTED_AT_ONCE = 5000;

const filters = { ...eventFilter, ...period, q: text.optional() };
export const logQuery = z.strictObject({ ...filters, ...paging });
export const countQuery = z.strictObject({ ...filters, before: seq.optional(), after: seq.optional() });

function find(journal: Journal, query: z.output<typeof logQuery> & { after?: number }): Promise<Page> {
  const { events, session, tool, decision, since, until, q, trace, rule, search, after, before, limit } = query;
  const contains = q ?? trace ?? rule ?? (search && storedWord(search));
  return journal.page(
    { events, sessionId: session, tool, decision, since, until, contains, afterSeq: after },
    { beforeSeq: before, limit, where: (event) => matches(query, event) },
  );
}

export function logRoute(api: FastifyInstance, journal: Journal): void {
  api.get('/log', async ({ query }): Promise<List<LogItem>> => {
    const { entries, next } = await find(journal, parse(logQuery, query));
    return { data: entries.map(({ seq, event }) => ({ seq, ...event })), next };
  });

  api.get('/log/count', async ({ query }): Promise<LogCount> => {
    const asked = parse(countQuery, query);
    const before = asked.before ?? ((await journal.head())?.seq ?? 0) + 1;
    const { entries, next } = await find(journal, { ...asked, before, limit: COUNTED_AT_ONCE });
    return { count: entries.length, seq: before - 1, next };
  });
}
