import { MAX_JSON_BYTES } from '../../../../core/input/limits.js';
import type { StoredEvent } from '../../api/client.js';
import type { Frame } from '../../api/frames.js';
import { repeatsDenial } from '../../transcript/transcript.js';

/** More than the gate would judge. Past it, the stored message is read instead. */
const MOST_ARGUMENTS = 2 * MAX_JSON_BYTES;

interface Piece {
  readonly index: number;
  readonly id?: string;
  readonly function?: { name?: string; arguments?: string };
  readonly tool_info?: unknown;
}

interface Message {
  readonly event: Frame;
  readonly calls: Map<number, Piece & { readonly function: { arguments: string } }>;
}

type Streamed = Frame & {
  readonly tool_calls?: readonly (Piece & { source_event_id?: string })[];
  readonly finish_reason?: string;
  readonly usage?: unknown;
  readonly content?: unknown;
  readonly tool_call_id?: string;
};

/**
 * Folds the frames of turns into the events that TrueForge stores for them, which saves reading those. At anything that
 * could make the two differ it stops being `whole`, for good.
 */
export class StreamedEvents {
  isWhole = true;
  #turnId = '';
  #events: StoredEvent[] = [];
  readonly #unfinished = new Map<string | undefined, Message>();
  readonly #finished = new Set<string | undefined>();
  readonly #asked = new Set<string | undefined>();

  get hasNews(): boolean {
    return this.#events.length > 0;
  }

  push(frame: Frame): void {
    if (this.isWhole) this.isWhole = this.#fold(frame);
  }

  take(): StoredEvent[] {
    return this.#events.splice(0);
  }

  #fold(event: Streamed): boolean {
    if (event.type === 'model.message.delta') return this.#foldDelta(event);
    if (event.type === 'model.message') {
      this.#unfinished.set(event.id, { event, calls: new Map() });
      return !event.tool_calls?.length && !this.#finished.has(event.id);
    }
    if (event.type === 'turn.created') this.#turnId = event.turn_id ?? '';
    this.#events.push({ turnId: this.#turnId, event });
    // A call that reuses the id of one that was denied long ago gets that denial, which only the stored events show.
    if (event.type === 'tool.response') return this.#asked.has(event.tool_call_id) || !repeatsDenial(event.content);
    if (!event.type?.endsWith('_required') || !Array.isArray(event.tool_calls)) return this.#turnId !== '';
    const requested = event.tool_calls as NonNullable<Streamed['tool_calls']>;
    for (const { id } of requested) this.#asked.add(id);
    return requested.every(({ source_event_id }) => this.#finished.has(source_event_id));
  }

  #foldDelta({ id, tool_calls: pieces, finish_reason, usage }: Streamed): boolean {
    const message = this.#unfinished.get(id);
    if (!message) return !pieces?.length;
    if (pieces && !(Array.isArray(pieces) && pieces.every((piece: Piece) => add(piece, message)))) return false;
    if (!finish_reason) return true;

    const tool_calls = [...message.calls.values()];
    this.#unfinished.delete(id);
    this.#finished.add(id);
    this.#events.push({ turnId: this.#turnId, event: Object.assign({}, message.event, { tool_calls, usage }) });
    // Of two calls with one id, both are streamed and only the last is stored.
    return new Set(tool_calls.map((call) => call.id)).size === tool_calls.length;
  }
}

/** A call's first piece names it, and the others only add to its arguments. */
function add(piece: Piece, { calls }: Message): boolean {
  const { name, arguments: text = '' } = piece?.function ?? {};
  const call = calls.get(piece?.index);
  if (typeof text !== 'string') return false;
  if (call) return !piece.id && !name && (call.function.arguments += text).length <= MOST_ARGUMENTS;
  if (!piece?.id || !name || !piece.tool_info) return false;
  calls.set(piece.index, { ...piece, function: { name, arguments: text } });
  return true;
}
