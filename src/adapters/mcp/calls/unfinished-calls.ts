import { LRUCache } from 'lru-cache';
import type { Target } from '../../../core/call.js';
import type { Permit } from './decider.js';

const MOST = 10_000;
const KEPT_MS = 3_600_000;

export interface AllowedCall {
  readonly target: Target;
  readonly permit: Permit;
}

/** For a call whose result will never be seen. */
export const reportUnknown = ({ permit }: AllowedCall): void => permit.report({ ran: null, ok: false, at: Date.now() });

/** Allowed calls that a later request will finish: by giving the input that the server asked for, or by fetching a task. */
export class UnfinishedCalls {
  readonly #calls = new LRUCache<string, { call: AllowedCall | undefined }>({
    max: MOST,
    ttl: KEPT_MS,
    ttlAutopurge: true,
    dispose: ({ call }) => call && reportUnknown(call),
  });

  keep(key: string, call: AllowedCall): void {
    this.#calls.set(key, { call });
  }

  /** Each is given out once. */
  take(key: string): AllowedCall | undefined {
    const kept = this.#calls.get(key);
    if (!kept) return undefined;
    const { call } = kept;
    kept.call = undefined;
    this.#calls.delete(key);
    return call;
  }

  abandonAll(): void {
    this.#calls.clear();
  }
}
