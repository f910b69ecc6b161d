import { faultAt, MAX_CHARACTERS, MAX_SIZE } from './place.js';
import { DELTA, type Item, sourcesOf, textOf } from './unwrap.js';

/** How many single events are seen before their direction is settled. */
const SAMPLE_SIZE = 50;
const ULID = /^[\da-z]{26}$/i;

const compare = (a: string, b: string): number => (a < b ? -1 : a > b ? 1 : 0);

/** Positive if `b` is the later event by time or else by id, negative if `a` is, and 0 if neither tells. */
function byAge({ raw: a }: Item, { raw: b }: Item): number {
  const elapsed = Date.parse(textOf(b.created_at) ?? '') - Date.parse(textOf(a.created_at) ?? '');
  const [first, second] = [textOf(a.id) ?? '', textOf(b.id) ?? ''];
  return Math.sign(elapsed) || (ULID.test(first) && ULID.test(second) ? compare(second, first) : 0);
}

const phase = ({ raw }: Item): number => (raw.type === 'turn.created' ? 0 : raw.type === 'turn.done' ? 2 : 1);

/** No page says which way it runs, so its events are asked. */
function runsNewestFirst(items: readonly Item[]): boolean {
  // Deltas are never stored, and only stored events are listed backwards.
  if (items.some(({ raw }) => raw.type === DELTA)) return false;
  // A request always comes after its message, which outweighs any clock.
  const requested = new Set<unknown>();
  const messages = new Set<unknown>();
  for (const { raw } of items) {
    if (raw.type === 'model.message') {
      if (requested.has(raw.id)) return true;
      messages.add(raw.id);
    } else {
      for (const source of sourcesOf(raw)) {
        if (messages.has(source)) return false;
        requested.add(source);
      }
    }
  }
  let forwards = 0;
  items.reduce((a, b) => {
    forwards += byAge(a, b) || (phase(b) - phase(a)) % 2;
    return b;
  });
  return forwards < 0;
}

/** Whether `next` takes up where `last` leaves off, in one session. */
function leadsInto(last: Item | undefined, next: Item | undefined): boolean {
  if (!last || !next) return false;
  if (next.raw.type === 'turn.created') return last.turnId !== undefined && next.raw.previous_turn_id === last.turnId;
  const sameTurn = last.turnId === undefined || next.turnId === undefined || last.turnId === next.turnId;
  return (
    sameTurn && last.raw.type !== 'turn.done' && (sourcesOf(next.raw).includes(last.raw.id) || byAge(last, next) >= 0)
  );
}

/** Puts events oldest first. Only what runs newest first is held back, until the page before it has had its chance. */
export class OldestFirst {
  /** Pages already turned round, each leading into the one before it in this list. */
  #waiting: Item[][] = [];
  #singles: Item[] = [];
  #singlesSize = 0;
  #direction: 'forwards' | 'backwards' | undefined;

  *page(items: Item[]): Generator<Item> {
    yield* this.endOfSingles();
    const [first] = items;
    // A page of one event shows no direction, and only a session's pages, which run backwards, name each event's turn.
    const backwards = items.length === 1 ? first?.turnId !== undefined : runsNewestFirst(items);
    if (backwards) items.reverse();
    if (leadsInto(items.at(-1), this.#waiting.at(-1)?.[0])) return void this.#waiting.push(items);
    yield* this.#release();
    if (backwards) this.#waiting.push(items);
    else yield* items;
  }

  *single(item: Item, size: number): Generator<Item, void, void> {
    if (this.#direction === 'forwards') return yield item;
    this.#singles.push(item);
    this.#singlesSize += size;
    const full = this.#singlesSize > MAX_CHARACTERS;
    if (this.#singles.length !== SAMPLE_SIZE && !full) return;
    this.#direction ??= runsNewestFirst(this.#singles) ? 'backwards' : 'forwards';
    if (this.#direction === 'forwards') {
      yield* this.#release();
      yield* this.#singles.splice(0);
    } else if (full) {
      throw faultAt(item.place, `these lines run newest first, and are over ${MAX_SIZE}. Reverse them, as with tac.`);
    }
  }

  /** Call at the end of each file. Single events that are still held are treated as a page. */
  *endOfSingles(): Generator<Item> {
    const held = this.#singles.splice(0);
    this.#singlesSize = 0;
    this.#direction = undefined;
    if (held.length > 0) yield* this.page(held);
  }

  *end(): Generator<Item> {
    yield* this.endOfSingles();
    yield* this.#release();
  }

  *#release(): Generator<Item> {
    for (const page of this.#waiting.splice(0).reverse()) yield* page;
  }
}
