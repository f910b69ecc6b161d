import { randomBytes, randomUUID } from 'node:crypto';
import { LRUCache } from 'lru-cache';
import type { WireCall } from './api.js';

const REMEMBERED = 20_000;
const USABLE = /^[\x21-\x7e]{1,200}$/;
/** Mistral takes back no other form. */
const MISTRAL = /^[A-Za-z0-9]{9}$/;

/** A long id was drawn at random, and a short one may be a counter. */
export const isRandomId = (id: string): boolean => id.length >= 20;

const freshId = (like = ''): string =>
  MISTRAL.test(like)
    ? randomBytes(32).toString('base64').replace(/[+/]/g, '').slice(0, 9)
    : `call_${randomUUID().replaceAll('-', '').slice(-24)}`;

/**
 * TrueForge gives a call whose id it has seen the earlier call's decision, and the daemon knows by its id that the
 * proxy has judged a call. So no id is released twice, in one conversation or in two.
 */
export class CallIds {
  readonly #used = new LRUCache<string, true>({ max: REMEMBERED });

  markUsed(id: string): void {
    this.#used.set(id, true);
  }

  /**
   * `earlier` are the ids in the request's conversation. An approval must not pass to a namesake, so a call that
   * `isHeld` keeps only an id that was drawn at random.
   */
  assign({ id, keepsId }: WireCall, earlier: ReadonlySet<string | undefined>, isHeld: () => boolean): string {
    const isUnique = id !== undefined && USABLE.test(id) && !earlier.has(id) && !this.#used.has(id);
    const keeps = id !== undefined && (keepsId || (isUnique && (isRandomId(id) || !isHeld())));
    const assigned = keeps ? id : freshId(id);
    this.markUsed(assigned);
    return assigned;
  }
}
