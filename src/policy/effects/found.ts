/** One kind of effect that a call has, as far as its text tells. */
export interface Found<T> {
  readonly items: readonly T[];
  /** Why there may be more than `items`, if there may, such as "a path is computed at run time". */
  readonly unknown?: string | undefined;
}

/** More items of one kind than this are not listed, so that no call takes long to check. */
export const MAX_ITEMS = 5000;

/** Gathers the effects of one kind, each once. */
export class Collector<T> implements Found<T> {
  readonly items: T[] = [];
  unknown: string | undefined;
  #seen?: Set<unknown>;

  /** `plural` names the items. */
  constructor(private readonly plural: string) {}

  get isFull(): boolean {
    return this.items.length > MAX_ITEMS;
  }

  add(item: T, key: unknown = item): void {
    if (this.isFull || this.#seen?.has(key)) return;
    (this.#seen ??= new Set()).add(key);
    if (this.items.push(item) > MAX_ITEMS) this.doubt(`it has over ${MAX_ITEMS} ${this.plural}`);
  }

  doubt(why: string | undefined): void {
    this.unknown ??= why;
  }
}
