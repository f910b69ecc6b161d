import { hash } from 'node:crypto';
import { LRUCache } from 'lru-cache';
import type { Payer } from '../../journal/proxy-events.js';
import { parseJson, stringifyJson } from '../../util/json.js';
import type { Remembered } from './hidden-turns/model-turn.js';
import type { Json } from './json.js';

/** Where a conversation that the provider keeps really stands. */
export interface Continuation {
  readonly responseId?: string;
  /** The results that the provider still waits for, of calls that the client never saw. */
  readonly owed: readonly Json[];
}

interface Kept {
  /** By the id of a response, a thread's message or a conversation. */
  readonly continuation: Continuation;
  /** The provider's id for a call that was given a new one. */
  readonly originalId: string;
  /** By the id of reasoning that the client was sent: the id of its call, which the client was not. */
  readonly withdrawn: string;
  /** By one of the keys of an answer. */
  readonly answer: Remembered;
}

const MOST_CHARACTERS = 32 * 2 ** 20;
/** What an entry takes beside its text. */
const OVERHEAD = 200;

/** One caller's part of the cache. Values are kept as text, so what is read may be changed. */
export class Continuations {
  #scope: string | undefined;

  constructor(
    private readonly kept: LRUCache<string, string>,
    private readonly caller: readonly unknown[],
  ) {}

  get isEmpty(): boolean {
    return this.kept.size === 0 || this.kept.get(this.#key()) === undefined;
  }

  get<Kind extends keyof Kept>(kind: Kind, id: unknown): Kept[Kind] | undefined {
    const text = typeof id === 'string' && this.kept.size > 0 && this.kept.get(this.#key(kind, id));
    return text ? (parseJson(text) as Kept[Kind]) : undefined;
  }

  set<Kind extends keyof Kept>(kind: Kind, id: unknown, value: Kept[Kind]): void {
    if (typeof id === 'string') this.kept.set(this.#key(kind, id), stringifyJson(value)).set(this.#key(), '');
  }

  delete(kind: keyof Kept, id: string): void {
    this.kept.delete(this.#key(kind, id));
  }

  #key(kind = '', id = ''): string {
    this.#scope ??= hash('sha256', JSON.stringify(this.caller), 'base64');
    return `${this.#scope} ${kind} ${id}`;
  }
}

/**
 * After a refusal, the client's picture of a conversation differs from the provider's, which may then reject the next
 * request. This is what it takes to mend that. It is kept in memory, as no verdict depends on it.
 */
export class ContinuationCache {
  readonly #kept = new LRUCache<string, string>({
    maxSize: MOST_CHARACTERS,
    sizeCalculation: (text, key) => text.length + key.length + OVERHEAD,
  });

  /** `apiKey` tells apart callers who bring their own provider keys. */
  of({ workspace, member }: Payer, apiKey: string | undefined): Continuations {
    return new Continuations(this.#kept, [workspace, member, apiKey]);
  }
}
