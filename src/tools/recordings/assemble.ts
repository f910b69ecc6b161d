import { LRUCache } from 'lru-cache';
import { messageOf } from '../../util/errors.js';
import { parseEvent, type WireEvent } from '../../adapters/trueforge/api/wire.js';
import { PartialMessage } from './draft.js';
import { faultAt, type Place } from './place.js';
import type { Turn } from './sessions.js';
import { DELTA, type Item, type RawEvent, sourcesOf, textOf } from './unwrap.js';

export interface RecordedEvent extends Turn {
  readonly event: WireEvent;
}

interface OpenMessage {
  readonly draft: PartialMessage;
  readonly threadId: unknown;
  readonly turn: Turn;
  readonly place: Place;
}

/** A stream replays one turn at most, and no turn comes near this many events. */
const REMEMBERED_EVENTS = 100_000;

const eventKey = ({ sessionId, turnId }: Turn, type: string, id: string): string =>
  `${sessionId} ${turnId} ${type} ${id}`;

const isEmptyMessage = ({ type, content, tool_calls, finish_reason }: RawEvent): boolean =>
  type === 'model.message' && !content && !finish_reason && !(Array.isArray(tool_calls) && tool_calls.length > 0);

/** Threads interleave, so a message with no finish reason is over only when its own thread or its turn moves on. */
function ends(raw: RawEvent, id: string, { draft, threadId }: OpenMessage): boolean {
  if (draft.finished) return raw.id !== id;
  if (raw.type === 'turn.done' || raw.type === 'turn.created' || sourcesOf(raw).includes(id)) return true;
  return raw.thread_id === threadId && raw.id !== id && /^(model|tool|thread)\./.test(raw.type);
}

function checked<T>(raw: RawEvent, place: Place, read: (raw: RawEvent) => T): T {
  try {
    return read(raw);
  } catch (error) {
    // A page may be one long line, where the id is the only way to find the event.
    const id = textOf(raw.id);
    throw faultAt(place, `${messageOf(error)}. Mend or remove ${id === undefined ? 'it' : `event ${id}`}.`);
  }
}

/** Turns a stream's events into the ones that TrueForge would have stored: each once, and each message whole. */
export class Assembler {
  readonly #delivered = new LRUCache<string, true>({ max: REMEMBERED_EVENTS });
  /** By session, then by message id. */
  readonly #open = new Map<string, Map<string, OpenMessage>>();

  *push({ raw, place }: Item, turn: Turn): Generator<RecordedEvent> {
    const id = textOf(raw.id);
    if (raw.type === DELTA) {
      if (id === undefined) throw faultAt(place, 'this delta has no id, so its message is unknown. Mend or remove it.');
      let open = this.#open.get(turn.sessionId)?.get(id);
      if (!open && !this.#delivered.has(eventKey(turn, 'model.message', id))) open = this.#begin(id, raw, turn, place);
      return checked(raw, place, (delta) => open?.draft.add(delta));
    }
    if (id !== undefined && this.#delivered.has(eventKey(turn, raw.type, id))) return;
    for (const [openId, open] of this.#open.get(turn.sessionId) ?? []) {
      if (ends(raw, openId, open)) yield* this.#deliver(open.draft.whole(), open.turn, open.place);
    }
    // A message that opens again is being streamed again, and starts afresh.
    if (id !== undefined && isEmptyMessage(raw)) this.#begin(id, raw, turn, place);
    else yield* this.#deliver(raw, turn, place);
  }

  *end(): Generator<RecordedEvent> {
    for (const messages of this.#open.values()) {
      for (const { draft, turn, place } of messages.values()) yield* this.#deliver(draft.whole(), turn, place);
    }
  }

  #begin(id: string, opening: RawEvent, turn: Turn, place: Place): OpenMessage {
    const open = { draft: new PartialMessage(opening), threadId: opening.thread_id, turn, place };
    const messages = this.#open.get(turn.sessionId) ?? new Map<string, OpenMessage>();
    this.#open.set(turn.sessionId, messages.set(id, open));
    return open;
  }

  *#deliver(raw: RawEvent, turn: Turn, place: Place): Generator<RecordedEvent> {
    const id = textOf(raw.id);
    if (id !== undefined) {
      this.#delivered.set(eventKey(turn, raw.type, id), true);
      const messages = this.#open.get(turn.sessionId);
      if (messages?.delete(id) && messages.size === 0) this.#open.delete(turn.sessionId);
    }
    const event = checked(raw, place, parseEvent);
    if (event) yield { ...turn, event };
  }
}
