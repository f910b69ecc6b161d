import { setImmediate as endOfTick } from 'node:timers/promises';
import { Mutex } from 'async-mutex';
import { LRUCache } from 'lru-cache';
import { mergeAll } from 'rxjs';
import { callKey, type JournalEvent, sessionOf } from '../../journal/events.js';
import type { Follower } from '../../journal/follower.js';
import type { Journal } from '../../journal/journal.js';
import type { Caller } from '../call.js';
import { belongs, loadSessionLog, saveState, type SessionLog, snapshotName, TRIM_EVERY } from './session-log.js';

const SESSIONS_KEPT = 1000;

interface Kept {
  readonly caller: Caller;
  log?: SessionLog;
  /** Someone else has added to the session, or a write has failed, so the log must be loaded again. */
  isStale?: boolean;
  uses: number;
}

function isOutdatedBy(event: JournalEvent, { caller, log }: Kept): boolean {
  if (log?.includes(event) || !belongs(event, caller)) return false;
  // An outcome does not say whose call it ends.
  return !log || event.event !== 'finished' || callKey(event) in log.state.open;
}

/** The logs of sessions that several requests, and several processes, add to. */
export class SessionLogs {
  /** By session id, and then by `snapshotName`. */
  readonly #kept = new LRUCache<string, Map<string, Kept>>({ max: SESSIONS_KEPT, memoMethod: () => new Map() });
  readonly #locks = new Map<string, Mutex>();
  #nextRead: Promise<void> | undefined;

  constructor(
    private readonly journal: Journal,
    private readonly follower: Follower,
    /** As for `SessionLog`. */
    private readonly deferrable?: readonly JournalEvent['event'][],
  ) {
    follower.batches.pipe(mergeAll()).subscribe(({ event }) => {
      // What was erased must not stay here, from where it would be saved again.
      if (event.event === 'erasure' || event.event === 'archive') {
        for (const scopes of this.#kept.values()) for (const kept of scopes.values()) kept.isStale = true;
      }
      for (const kept of this.#kept.peek(sessionOf(event) ?? '')?.values() ?? []) {
        kept.isStale ||= isOutdatedBy(event, kept);
      }
    });
  }

  /**
   * Runs `work` on the log as the journal has it, after any other work on it, so that no two calls take one place in a
   * count. Work that leaves `log.committed()` until afterwards lets the calls of one session share a commit.
   */
  async exclusively<T>(caller: Caller, work: (log: SessionLog) => T | Promise<T>): Promise<T> {
    const name = snapshotName(caller);
    const lock = this.#locks.get(name) ?? new Mutex();
    this.#locks.set(name, lock);
    const caughtUp = this.#catchUp();
    const release = await lock.acquire();
    let kept: Kept | undefined;
    try {
      await caughtUp;
      kept = await this.#load(caller, name);
      const result = await work(kept.log!);
      const used = kept;
      // The log is ahead of the journal then.
      kept.log!.committed().catch(() => (used.isStale = true));
      return result;
    } catch (error) {
      if (kept) kept.isStale = true;
      throw error;
    } finally {
      release();
      if (!lock.isLocked()) this.#locks.delete(name);
    }
  }

  /** Whether the caller's next work would get this very log. */
  isCurrent(caller: Caller, log: SessionLog): boolean {
    const kept = this.#kept.peek(caller.sessionId)?.get(snapshotName(caller));
    return kept?.log === log && !kept.isStale;
  }

  /** Writes what has been deferred. */
  async flush(): Promise<void> {
    const logs = [...this.#kept.values()].flatMap((byName) => [...byName.values()].flatMap(({ log }) => log ?? []));
    await Promise.allSettled(logs.map((log) => log.committed()));
  }

  /** All the requests that arrive in one tick share one look for other processes' entries. */
  #catchUp(): Promise<void> {
    if (this.#nextRead) return this.#nextRead;
    const read = (this.#nextRead = endOfTick().then(() => {
      this.#nextRead = undefined;
      return this.follower.catchUp();
    }));
    // It is reported once its waiters have their turn.
    read.catch(() => undefined);
    return read;
  }

  async #load(caller: Caller, name: string): Promise<Kept> {
    const known = this.#kept.get(caller.sessionId)?.get(name);
    const isDueToSave = known !== undefined && ++known.uses % TRIM_EVERY === 0;
    if (isDueToSave) await known.log?.committed().catch(() => (known.isStale = true));
    if (isDueToSave) await this.follower.catchUp();
    if (known?.log && !known.isStale) {
      if (isDueToSave) await saveState(this.journal, caller, { seq: this.follower.seq, state: known.log.state });
      return known;
    }
    // What it has yet to write must be there to be read.
    await known?.log?.committed().catch(() => undefined);
    const kept: Kept = { caller, uses: 0 };
    // In place before the read, so that an entry which the read misses marks it.
    this.#kept.memo(caller.sessionId).set(name, kept);
    kept.log = await loadSessionLog(this.journal, caller, this.deferrable);
    return kept;
  }
}
