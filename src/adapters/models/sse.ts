import type { EventSourceMessage } from 'eventsource-parser';
import { type Json, parseObject } from './json.js';
import { stringifyJson } from '../../util/json.js';

export type SseEvent = EventSourceMessage;

export { frameOf } from '../../util/http/sse.js';

export const dataFrame = (data: object): string => `data: ${stringifyJson(data)}\n\n`;

/** For the APIs that name each event after its `type`. */
export const typedFrame = (data: Json): string => `event: ${String(data.type)}\n${dataFrame(data)}`;

/** Whether JSON text escapes a letter, so that a search for a key could miss it. No provider writes that way. */
export const ESCAPED_LETTER = String.raw`\\u00[4-7]`;

const MOST_DEFERRED = 64;

/**
 * Events that have gone on to the client unparsed, and that matter only if the model is asked again. Most never are
 * parsed. In a long answer they are folded in batches, since their text is far smaller than they are.
 */
export class Deferred {
  #data: string[] = [];

  constructor(private readonly fold: (event: Json) => void) {}

  add(data: string): void {
    if (this.#data.push(data) === MOST_DEFERRED) this.flush();
  }

  flush(): void {
    for (const data of this.#data) this.fold(parseObject(data) ?? {});
    this.#data = [];
  }
}
