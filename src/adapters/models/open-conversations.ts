import { LRUCache } from 'lru-cache';
import type { ConversationItem } from './api.js';

/** Counted in bytes of request. A parsed conversation takes about as much again. */
const ROOM_BYTES = 128 * 2 ** 20;

/**
 * The parsed conversations of open requests, which judging a call needs again. A thousand long requests may be open at
 * once, so those that have waited longest give up their room, and are parsed anew when their answer comes.
 */
export class OpenConversations {
  readonly #byRequest: LRUCache<object, readonly ConversationItem[]>;

  constructor(roomBytes = ROOM_BYTES) {
    this.#byRequest = new LRUCache({ maxSize: roomBytes });
  }

  /** `read` is called unless the request's conversation is still kept. */
  of(request: object, bytes: number, read: () => readonly ConversationItem[]): readonly ConversationItem[] {
    const kept = this.#byRequest.get(request);
    if (kept) return kept;
    const conversation = read();
    this.#byRequest.set(request, conversation, { size: Math.max(1, bytes) });
    return conversation;
  }

  close(request: object): void {
    this.#byRequest.delete(request);
  }
}
