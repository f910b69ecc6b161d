import { z } from 'zod';
import { type JournalEvent, sessionOf } from '../../../journal/events.js';
import { qualifiedName } from '../../../policy/call.js';
import { text } from '../input.js';
import { eventKinds } from './event-kinds.js';

export const eventFilter = {
  events: eventKinds.prefault('verdict'),
  session: text.optional(),
  /** The plain or the qualified name. */
  tool: text.optional(),
  decision: z.enum(['allow', 'deny', 'hold']).optional(),
  agent: text.optional(),
};

export type EventFilter = z.output<z.ZodObject<typeof eventFilter>>;

/** An event that lacks a field does not match a filter on it. */
export const matches = ({ events, session, tool, decision, agent }: EventFilter, event: JournalEvent): boolean =>
  (events === undefined || events.includes(event.event)) &&
  (session === undefined || session === sessionOf(event)) &&
  (tool === undefined || ('tool' in event && (tool === event.tool || tool === qualifiedName(event)))) &&
  (decision === undefined || ('decision' in event && decision === event.decision)) &&
  (agent === undefined || ('agent' in event && agent === event.agent));

/** Equal for filters that are. */
export const filterKey = ({ events, session, tool, decision, agent }: EventFilter): string =>
  JSON.stringify([events, session, tool, decision, agent]);
