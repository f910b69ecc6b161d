import { type AnyOf, shortest } from './literals.js';

const GRAM = 3;
const BITS_PER_CHARACTER = 6;
const HASHES = 1 << (GRAM * BITS_PER_CHARACTER);

/** Hashes the last three characters: older ones are shifted out. */
const roll = (hash: number, code: number): number => ((hash << BITS_PER_CHARACTER) ^ code) & (HASHES - 1);

function gramsOf(literal: string): number[] {
  let hash = 0;
  return Array.from({ length: literal.length }, (_, at) => (hash = roll(hash, literal.charCodeAt(at)))).slice(GRAM - 1);
}

interface Posting<T> {
  readonly literal: string;
  /** Where, in the literal, the trigram that it is filed under ends. */
  readonly gramEnd: number;
  readonly items: T[];
}

/**
 * Finds, in one pass over a text, the items that could match it. An item is filed under the rarest trigram of its
 * rarest literal, so a search costs about the same for ten items as for ten thousand.
 */
export class LiteralIndex<T> {
  /** Items with no literal long enough to file. No search returns them. */
  readonly unfiled = new Set<T>();
  private readonly used = new Uint8Array(HASHES);
  private readonly postings = new Map<number, Posting<T>[]>();
  private readonly frequency = new Map<number, number>();

  constructor(items: readonly T[], literalsOf: (item: T) => readonly AnyOf[]) {
    for (const gram of items.flatMap(literalsOf).flat().flatMap(gramsOf)) {
      this.frequency.set(gram, (this.frequency.get(gram) ?? 0) + 1);
    }
    for (const item of items) {
      const [rarest] = literalsOf(item)
        .filter((anyOf) => shortest(anyOf) >= GRAM)
        .map((anyOf) => ({ anyOf, cost: anyOf.reduce((sum, literal) => sum + this.rarestGram(literal).count, 0) }))
        .sort((a, b) => a.cost - b.cost || shortest(b.anyOf) - shortest(a.anyOf));
      if (rarest) for (const literal of rarest.anyOf) this.postingOf(literal).items.push(item);
      else this.unfiled.add(item);
    }
  }

  /** May return an item more than once. */
  search(text: string): T[] {
    let found: Set<Posting<T>> | undefined;
    let hash = 0;
    for (let at = 0; at < text.length; at++) {
      hash = roll(hash, text.charCodeAt(at));
      if (this.used[hash] === 0) continue;
      for (const posting of this.postings.get(hash) ?? []) {
        if (text.startsWith(posting.literal, at - posting.gramEnd)) (found ??= new Set()).add(posting);
      }
    }
    return found ? [...found].flatMap(({ items }) => items) : [];
  }

  private rarestGram(literal: string): { hash: number; gramEnd: number; count: number } {
    return gramsOf(literal)
      .map((hash, offset) => ({ hash, gramEnd: offset + GRAM - 1, count: this.frequency.get(hash) ?? 0 }))
      .reduce((rarest, next) => (next.count < rarest.count ? next : rarest));
  }

  private postingOf(literal: string): Posting<T> {
    const { hash, gramEnd } = this.rarestGram(literal);
    const bucket = this.postings.get(hash) ?? [];
    const known = bucket.find((posting) => posting.literal === literal);
    if (known) return known;
    const posting = { literal, gramEnd, items: [] };
    this.postings.set(hash, [...bucket, posting]);
    this.used[hash] = 1;
    return posting;
  }
}
