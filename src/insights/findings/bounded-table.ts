import { LRUCache } from 'lru-cache';

export interface SavedItem<Value> {
  readonly key: string;
  readonly value: Value;
  /** Orders a table, so that it forgets the same things after a restart. */
  readonly used: number;
}

/** Values by key, in order of use. Past its size it forgets the stalest. It knows what has changed since it was saved. */
export class BoundedTable<Value> {
  readonly #items: LRUCache<string, { value: Value; used: number }>;
  readonly #changed = new Set<string>();
  #uses = 0;

  /** Without `saved`, nothing will ask for changes, so none are noted. */
  constructor(
    readonly most: number,
    private readonly saved: boolean,
  ) {
    // Given `max`, the cache would take all its room at once.
    this.#items = new LRUCache({ maxSize: most, sizeCalculation: () => 1, dispose: (_item, key) => this.#note(key) });
  }

  get size(): number {
    return this.#items.size;
  }

  /** For reading only. */
  peek(key: string): Value | undefined {
    return this.#items.peek(key)?.value;
  }

  /** For changing in place. */
  use(key: string, initial: () => Value): Value {
    const item = this.#items.get(key);
    if (!item) return this.put(key, initial());
    item.used = ++this.#uses;
    this.#note(key);
    return item.value;
  }

  put(key: string, value: Value): Value {
    this.#items.set(key, { value, used: ++this.#uses });
    this.#note(key);
    return value;
  }

  remove(key: string): void {
    this.#items.delete(key);
  }

  /** Stalest first. */
  keys(): IterableIterator<string> {
    return this.#items.rkeys();
  }

  restore(items: readonly SavedItem<Value>[]): void {
    for (const { key, value, used } of items.toSorted((a, b) => a.used - b.used)) {
      this.#items.set(key, { value, used: (this.#uses = used) });
    }
  }

  takeChanges(): { kept: SavedItem<Value>[]; removed: string[] } {
    const changes = { kept: [] as SavedItem<Value>[], removed: [] as string[] };
    for (const key of this.#changed) {
      const item = this.#items.peek(key);
      if (item) changes.kept.push({ key, ...item });
      else changes.removed.push(key);
    }
    this.#changed.clear();
    return changes;
  }

  #note(key: string): void {
    if (this.saved) this.#changed.add(key);
  }
}
