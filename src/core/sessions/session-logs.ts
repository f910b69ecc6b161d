import { Mutex } from 'async-mutex';
import { LRUCache } from 'lru-cache';
import { mergeAll } from 'rxjs';
import type { Follower } from '../../journal/follower.js';
import type { Journal } from '../../journal/journal.js';
import type { Caller } from '../call.js';
import { loadSessionLog, scopeOf, type SessionLog } from './session-log.js';

const SESSIONS_KEPT = 1000;

interface Kept {
  readonly scope: string;
  log?: SessionLog;
}

/** The logs of sessions that several requests, and several processes, add to. */
export class SessionLogs {
  readonly #kept = new LRUCache<string, Kept>({ max: SESSIONS_KEPT });
  readonly #locks = new Map<string, Mutex>();

  constructor(
    private readonly journal: Journal,
    private readonly follower: Follower,
  ) {
    // A log that someone else has added to is loaded again.
    follower.batches.pipe(mergeAll()).subscribe(({ event }) => {
      if (event.event === 'trace' || !('session_id' in event)) return;
      const id = event.session_id ?? '';
      if (!this.#kept.peek(id)?.log?.includes(event)) this.#kept.delete(id);
    });
  }

  /** Runs `work` on the log as the journal has it, after any other work on it, so that no two calls take one place in a count. */
  async exclusively<T>(caller: Caller, work: (log: SessionLog) => Promise<T>): Promise<T> {
    const id = caller.sessionId;
    const lock = this.#locks.get(id) ?? new Mutex();
    this.#locks.set(id, lock);
    try {
      return await lock.runExclusive(async () => work(await this.#load(caller)));
    } catch (error) {
      // The log may be ahead of the journal.
      this.#kept.delete(id);
      throw error;
    } finally {
      if (!lock.isLocked()) this.#locks.delete(id);
    }
  }

  async #load(caller: Caller): Promise<SessionLog> {
    await this.follower.catchUp();
    const scope = scopeOf(caller);
    const known = this.#kept.get(caller.sessionId);
    if (known?.log && known.scope === scope) return known.log;
    const kept: Kept = { scope };
    // In place before the read, so that an entry which the read misses throws it out.
    this.#kept.set(caller.sessionId, kept);
    return (kept.log = await loadSessionLog(this.journal, caller));
  }
}
