import { parseEvent, type TurnEvent } from '../../adapters/trueforge/api/wire.js';
import type { EmbeddedSession, EmbeddedTurn } from './types.js';

const limit = 500;

/** A streamed message is empty and its deltas can mislead, so calls are read from the store. */
export async function eventsOf(turn: EmbeddedTurn): Promise<TurnEvent[]> {
  const events: TurnEvent[] = [];
  let page_token: string | undefined;
  do {
    const { data, pagination } = await turn.listEvents({ limit, page_token, order: 'asc' });
    events.push(...data.map((event) => ({ turnId: turn.id, event })));
    page_token = pagination.next_page_token;
  } while (page_token);
  return events;
}

function bringsMessage(raw: unknown): boolean {
  const event = (raw as { type?: unknown }).type === 'turn.created' ? parseEvent(raw) : undefined;
  return event?.type === 'turn.created' && !!event.input?.some(({ type }) => type === 'user.message');
}

/** The session's events since a person last wrote, oldest first. No call from before then can still be open. */
export async function eventsSinceLastMessage(session: Pick<EmbeddedSession, 'listEvents'>): Promise<TurnEvent[]> {
  const events: TurnEvent[] = [];
  let page_token: string | undefined;
  do {
    const { data, pagination } = await session.listEvents({ limit, page_token });
    for (const { turn_id: turnId, event } of data) {
      events.push({ turnId, event });
      if (bringsMessage(event)) return events.reverse();
    }
    page_token = pagination.next_page_token;
  } while (page_token);
  return events.reverse();
}
