import { createParser } from 'eventsource-parser';
import { type Found, JsonScanner } from './json-scanner.js';

const STARTS_LIKE_JSON = /^[[\]{}"]/;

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
    const text = line.trimStart();
    return this.#scanner.push(text === '' || STARTS_LIKE_JSON.test(text) ? text : this.#withoutFraming(text), place);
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
