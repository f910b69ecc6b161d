import { z } from 'zod';
import { hitsOf } from '../../../insights/report/counting.js';
import { isCounted, type JournalEvent, sessionOf } from '../../../journal/events.js';
import { qualifiedName } from '../../../policy/call.js';
import { text } from '../input.js';
import { eventKinds } from './event-kinds.js';
import { isFound } from './search.js';

export const eventFilter = {
  events: eventKinds.prefault('verdict'),
  session: text.optional(),
  /** The plain or the qualified name. */
  tool: text.optional(),
  decision: z.enum(['allow', 'deny', 'hold']).optional(),
  agent: text.optional(),
  source: text.optional().describe('The adapter that a call came through.'),
  user: text.optional().describe("A call's user or member."),
  rule: text.optional().describe("The verdicts that count as this rule's hits."),
  trace: text.optional().describe('The calls of one request to the model proxy.'),
  search: text.optional().describe("Text in a call's tool, arguments, rules, reasons, agent, user or session."),
};

export type EventFilter = z.output<z.ZodObject<typeof eventFilter>>;

const isHit = (event: JournalEvent, rule: string): boolean =>
  event.event === 'verdict' && isCounted(event) && hitsOf(event).some(([id]) => id === rule);

/** An event that lacks a field does not match a filter on it. */
export function matches(filter: EventFilter, event: JournalEvent): boolean {
  const { events, session, tool, decision, agent, source, user, rule, trace, search } = filter;
  return (
    (events === undefined || events.includes(event.event)) &&
    (session === undefined || session === sessionOf(event)) &&
    (tool === undefined || ('tool' in event && (tool === event.tool || tool === qualifiedName(event)))) &&
    (decision === undefined || ('decision' in event && decision === event.decision)) &&
    (agent === undefined || ('agent' in event && agent === event.agent)) &&
    (source === undefined || ('source' in event && source === event.source)) &&
    (user === undefined || ('user' in event && user === event.user) || ('member' in event && user === event.member)) &&
    (rule === undefined || isHit(event, rule)) &&
    (trace === undefined || ('trace_id' in event && trace === event.trace_id)) &&
    (search === undefined || isFound(event, search))
  );
}

const NAMES = Object.keys(eventFilter) as (keyof EventFilter)[];

/** Equal for filters that are. */
export const filterKey = (filter: EventFilter): string => JSON.stringify(NAMES.map((name) => filter[name]));
