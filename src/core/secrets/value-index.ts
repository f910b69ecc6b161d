/** Values are filed under their first four characters, so none can be shorter. */
export const SHORTEST_VALUE = 4;

const FILTER_BITS = 12;

/** Real text comes nowhere near this many characters compared for each of its own. */
const MOST_WORK = 256;

export class TooManyLookalikes extends Error {
  constructor() {
    super('The text has too many near copies of its secrets to be searched for them.');
  }
}

const shifted = (start: number, code: number): number => ((start << 7) ^ code) & 0xfffffff;

const startOf = (value: string): number =>
  Array.from({ length: SHORTEST_VALUE }, (_, at) => value.charCodeAt(at) & 0x7f).reduce(shifted);

const slotOf = (start: number): number => Math.imul(start, 0x9e3779b1) >>> (32 - FILTER_BITS);

/** A map whose keys can all be looked for in a text at once. Unlike a RegExp of them, it is cheap to add to. */
export class ValueIndex<Entry> {
  readonly #entries = new Map<string, Entry>();
  /** For each start, how many values there are of each length. */
  readonly #lengths = new Map<number, Map<number, number>>();
  /** Spares most places in a text the map above. */
  readonly #mayStart = new Uint8Array(2 ** FILTER_BITS);

  get size(): number {
    return this.#entries.size;
  }

  get(value: string): Entry | undefined {
    return this.#entries.get(value);
  }

  /** `value` must be new. */
  set(value: string, entry: Entry): this {
    this.#entries.set(value, entry);
    this.#count(value, 1);
    return this;
  }

  delete(value: string): void {
    if (this.#entries.delete(value)) this.#count(value, -1);
  }

  /** Tells `onFound` of every place between `from` and `to` where a value is. */
  search(text: string, from: number, to: number, onFound: (entry: Entry, at: number) => void): void {
    let work = MOST_WORK * (to - from) + 2 ** 20;
    for (let start = 0, last = from; last < to; last++) {
      start = shifted(start, text.charCodeAt(last) & 0x7f);
      const at = last + 1 - SHORTEST_VALUE;
      if (this.#mayStart[slotOf(start)] === 0 || at < from) continue;
      for (const length of this.#lengths.get(start)?.keys() ?? []) {
        if (at + length > to) continue;
        if ((work -= length) < 0) throw new TooManyLookalikes();
        const entry = this.#entries.get(text.slice(at, at + length));
        if (entry) onFound(entry, at);
      }
    }
  }

  #count(value: string, change: number): void {
    if (value.length < SHORTEST_VALUE) return;
    const start = startOf(value);
    const lengths = this.#lengths.get(start) ?? new Map<number, number>();
    const count = (lengths.get(value.length) ?? 0) + change;
    if (count > 0) lengths.set(value.length, count);
    else lengths.delete(value.length);
    if (lengths.size > 0) this.#lengths.set(start, lengths);
    else this.#lengths.delete(start);
    this.#mayStart[slotOf(start)] = 1;
  }
}
