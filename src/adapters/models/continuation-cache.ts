import { LRUCache } from 'lru-cache';
import type { Json } from './json.js';

/** Where a conversation that the provider keeps really stands. */
export interface Continuation {
  readonly responseId?: string;
  /** The results that the provider still waits for, of calls that the client never saw. */
  readonly owed: readonly Json[];
}

const MOST = 5000;

/**
 * After a refusal, the client's picture of a conversation differs from the provider's, which may then reject the next
 * request. This is what it takes to mend that. It is kept in memory, as no verdict depends on it.
 */
export class ContinuationCache {
  /** The ids or signatures of reasoning that the client was sent, and whose calls it was not. */
  readonly withdrawn = new LRUCache<string, true>({ max: MOST });
  /** By the id of a response or a conversation. */
  readonly continuations = new LRUCache<string, Continuation>({ max: MOST });
  /** The provider's id for each call that was given a new one. */
  readonly originalIds = new LRUCache<string, string>({ max: MOST });
}
