import type { FastifyInstance } from 'fastify';
import { z } from 'zod';
import type { JournalEvent } from '../../../journal/events.js';
import type { Journal } from '../../../journal/journal.js';
import { type List, paging, parse, period, text } from '../input.js';
import type { LogItem } from '../replies.js';
import { callFilter } from './filter.js';

/** Every kind of event. The compiler holds it to that. */
const KINDS = Object.keys({
  verdict: true,
  observed: true,
  finished: true,
  intent: true,
  delivery: true,
  alert: true,
  hold_decision: true,
  halt: true,
  unhalt: true,
  proxy_started: true,
  key_created: true,
  key_revoked: true,
  signing_key: true,
  checkpoint: true,
  loss_found: true,
  loss_accepted: true,
  trace: true,
  filter_refused: true,
  thread: true,
  usage: true,
  suspect_prompt: true,
  outage: true,
  incident_resolved: true,
  tier_set: true,
  limits_set: true,
  clock: true,
  budget_set: true,
  reservation: true,
  price_set: true,
  provider_file: true,
  claim: true,
  release: true,
  client_turn: true,
  paused: true,
  confirmation: true,
  spec_write: true,
  servers_changed: true,
  erasure: true,
  archive: true,
} satisfies Record<JournalEvent['event'], true>) as JournalEvent['event'][];

const kinds = text
  .transform((list) => (list === 'all' ? undefined : list.split(',')))
  .pipe(z.array(z.enum(KINDS, `Give "all", or some of ${KINDS.join(', ')}`)).optional());

const logQuery = z.strictObject({
  ...callFilter,
  ...period,
  ...paging,
  q: text.optional(),
  events: kinds.prefault('verdict'),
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
