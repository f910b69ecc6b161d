import { hash } from 'node:crypto';
import { LRUCache } from 'lru-cache';

/**
 * An agent sends its whole conversation again with each turn, so most of a request has been seen before. This
 * remembers what was worked out from a text, and keeps only the text's digest.
 */
export class ByDigest<Value extends object | boolean> {
  readonly #known: LRUCache<string, Value>;

  /** `lengthOf` gives the length of any text in a value. One with much of it takes the room of several. */
  constructor(max: number, lengthOf: (value: Value) => number = () => 0) {
    this.#known = new LRUCache({ maxSize: max, sizeCalculation: (value) => 1 + (lengthOf(value) >> 7) });
  }

  async of(text: string, work: () => Promise<Value>): Promise<Value> {
    const digest = hash('sha256', text, 'base64');
    const known = this.#known.get(digest);
    if (known !== undefined) return known;
    const value = await work();
    this.#known.set(digest, value);
    return value;
  }
}
