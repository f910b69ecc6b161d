import type { FastifyInstance } from 'fastify';
import { z } from 'zod';
import { type Controls, haltOn, undecidedHolds } from '../../core/holds/controls.js';
import { findSession, pageOfSessions, type SessionSummary } from '../../insights/sessions.js';
import type { Journal } from '../../journal/journal.js';
import { ApiError } from './api-error.js';
import { type List, paging, parse, text } from './input.js';
import type { SessionItem } from './replies.js';
import { anyHolds, storedWord } from './verdicts/search.js';

export const SessionsQuery = z.strictObject({
  ...paging,
  search: text.optional().describe("Text in a session's id, agent, user or member."),
});

export const SessionQuery = z.strictObject({ id: text });

function withControls(controls: Controls): (session: SessionSummary) => SessionItem {
  const held = undecidedHolds(controls, Date.now());
  return (session) => ({
    ...session,
    waiting: held.filter(({ verdict }) => verdict.session_id === session.session_id).length,
    halt: haltOn(controls, { sessionId: session.session_id, agent: session.agent }),
  });
}

export function sessionRoutes(api: FastifyInstance, journal: Journal, controls: () => Promise<Controls>): void {
  api.get('/sessions', async ({ query }): Promise<List<SessionItem>> => {
    const { before, limit, search } = parse(SessionsQuery, query);
    const { data, next } = await pageOfSessions(journal, {
      beforeSeq: before,
      limit,
      search: search ? { contains: storedWord(search), accepts: (names) => anyHolds(names, search) } : undefined,
    });
    return { data: data.map(withControls(await controls())), next };
  });

  // The id is no part of the path, since it may be `..` or too long for one.
  api.get('/session', async ({ query }): Promise<SessionItem> => {
    const session = await findSession(journal, parse(SessionQuery, query).id);
    if (!session) throw new ApiError(404, 'not_found', 'The journal has nothing on this session.');
    return withControls(await controls())(session);
  });
}
