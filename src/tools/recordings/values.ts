import { stripVTControlCharacters } from 'node:util';
import { createParser } from 'eventsource-parser';
import { type Found, JsonScanner } from './json-scanner.js';

const STARTS_LIKE_JSON = /^[[\]{}"]/;
/** A logger's label that an SSE parser would take for a field, and drop with its event. */
const LABEL_LIKE_FIELD = /^(?:event|id):[^{]*\{/;

/** Turns one file's lines into JSON values, whether they are written bare or in the `data:` lines of an SSE capture. */
export class ValueReader {
  readonly #file: string;
  readonly #scanner = new JsonScanner();
  #line = 0;
  #payload: string | undefined;
  readonly #sse = createParser({
    onEvent: ({ data }) => (this.#payload = data),
    onError: ({ line }) => (this.#payload = line),
  });

  constructor(file: string) {
    this.#file = file;
  }

  push(line: string): Iterable<Found> {
    const place = { file: this.#file, line: ++this.#line };
    // Trimming also drops the byte order marks in files that were joined together.
    const text = (line.includes('\u001b') ? stripVTControlCharacters(line) : line).trimStart();
    const isUnframed = text === '' || STARTS_LIKE_JSON.test(text) || LABEL_LIKE_FIELD.test(text);
    return this.#scanner.push(isUnframed ? text : this.#withoutFraming(text), place);
  }

  end(): void {
    this.#scanner.end();
  }

  /**
   * A `data:` line gives its data, other SSE fields and comments give nothing, and any other line is kept whole.
   * Each line is fed as a frame of its own, so a capture reads the same if its blank lines are gone.
   */
  #withoutFraming(text: string): string {
    this.#payload = undefined;
    this.#sse.feed(`${text}\n\n`);
    return this.#payload ?? '';
  }
}
