import { createParser } from 'eventsource-parser';
import type { Restoration } from '../../../core/secrets/restoration.js';
import { TextRestorer, unfinishedIn } from '../../../core/secrets/restore-text.js';
import { PLACEHOLDER_START } from '../../../scanning/secrets/placeholder.js';
import { parseJson, stringifyJson } from '../../../util/json.js';
import { type Json, parseObject } from '../json.js';
import { frameOf, type SseEvent } from '../sse.js';
import type { Place, Places } from './places.js';

/** An event or a body on its way to the client. */
interface Queued {
  readonly data: Json;
  isChanged: boolean;
  /** How many of its fields end in what may be half a placeholder. */
  unfinished: number;
}

type QueuedEvent = Queued & { readonly event: SseEvent };

/** A text that comes in pieces. */
interface Pieces {
  readonly restore: (piece: string) => string;
  /** The end of the last piece, and where it goes back if nothing follows. */
  rest?: { readonly text: string; readonly place: Place; readonly queued: Queued };
}

/**
 * The last step before the client: it puts the secrets back in an answer. Everything before it, such as a request to
 * ask the model again, has only placeholders.
 */
export class AnswerRestorer {
  readonly #queue: QueuedEvent[] = [];
  readonly #texts = new Map<string, Pieces>();
  #comments = '';
  readonly #parser = createParser({
    onEvent: (event) => this.#add(event),
    onComment: (comment) => (this.#comments += `: ${comment}\n\n`),
  });

  constructor(
    private readonly places: Places,
    private readonly restoration: Restoration,
    private readonly isJson: boolean,
  ) {}

  body(body: string | Buffer): string | Buffer {
    const data = body.includes(PLACEHOLDER_START) && parseObject(body.toString());
    if (!data) return body;
    const queued = { data, isChanged: false, unfinished: 0 };
    for (const place of this.places.in(data)) {
      this.#restore(place, queued);
      this.#finishTexts();
    }
    return queued.isChanged ? stringifyJson(data) : body;
  }

  /** Takes whole frames, and gives those that can go on. One that ends in half a placeholder waits for the next. */
  frames(frames: string, isLast = false): string {
    // Blank lines keep a stream alive where comments cannot.
    if (frames.trim() === '' && !isLast) return frames;
    this.#parser.feed(frames);
    if (isLast) this.#finishTexts();
    const waiting = this.#queue.findIndex(({ unfinished }) => unfinished > 0);
    const ready = this.#queue.splice(0, waiting < 0 ? this.#queue.length : waiting);
    const comments = this.#comments;
    this.#comments = '';
    return comments + ready.map((queued) => this.#frameOf(queued)).join('');
  }

  #frameOf({ event, data, isChanged }: QueuedEvent): string {
    if (!isChanged) return frameOf(event);
    return this.places.isEmptied?.(data) ? '' : frameOf({ ...event, data: stringifyJson(data) });
  }

  #add(event: SseEvent): void {
    const data = parseObject(event.data) ?? {};
    const queued = { event, data, isChanged: false, unfinished: 0 };
    this.#queue.push(queued);
    for (const place of this.places.in(data)) this.#restore(place, queued);
    if (this.places.ends(data)) this.#finishTexts();
  }

  #restore(place: Place, queued: Queued): void {
    const value = place.holder[place.key];
    if (typeof value === 'string') this.#write(queued, place, this.#restoreText(value, place, queued));
    else if (value && place.isCall) this.#restoreFields(value, place, queued);
  }

  #restoreFields(fields: unknown, place: Place, queued: Queued): void {
    const json = stringifyJson(fields);
    const restored = this.restoration.restore(json);
    if (restored !== json) this.#write(queued, place, parseJson(restored));
  }

  #restoreText(text: string, place: Place, queued: Queued): string {
    const { pieceOf } = place;
    if (pieceOf === undefined) return this.#restorerOf(place)(text);
    const pieces = this.#texts.get(pieceOf) ?? { restore: this.#restorerOf(place) };
    this.#texts.set(pieceOf, pieces);

    const joined = (pieces.rest?.text ?? '') + text;
    if (pieces.rest) pieces.rest.queued.unfinished--;
    const end = joined.length - unfinishedIn(joined);
    pieces.rest = end < joined.length ? { text: joined.slice(end), place, queued } : undefined;
    if (pieces.rest) queued.unfinished++;
    return pieces.restore(joined.slice(0, end));
  }

  #restorerOf({ isCall }: Place): (text: string) => string {
    if (isCall) return (text) => this.restoration.restore(text);
    const restorer = new TextRestorer(this.restoration, this.isJson);
    return (text) => restorer.next(text);
  }

  #finishTexts(): void {
    for (const pieces of this.#texts.values()) {
      if (!pieces.rest) continue;
      const { text, place, queued } = pieces.rest;
      this.#write(queued, place, String(place.holder[place.key]) + pieces.restore(text));
      queued.unfinished--;
      pieces.rest = undefined;
    }
  }

  #write(queued: Queued, { holder, key }: Place, value: unknown): void {
    if (holder[key] === value) return;
    holder[key] = value;
    queued.isChanged = true;
  }
}
