import type { JournalEvent } from '../journal/events.js';
import type { Journal } from '../journal/journal.js';
import { evolve, initialState, type SessionState } from './session-state.js';

/** A saved state is renewed once this many entries lie after it. */
const SNAPSHOT_EVERY = 200;

/**
 * One session's state, and the way to add to it. The state moves at once, so that the next call of a batch sees the
 * last one and all of them share a commit. Nothing may act on it before `committed` resolves.
 */
export class SessionLog {
  #written: Promise<unknown> = Promise.resolve();

  constructor(
    readonly state: SessionState,
    private readonly write: (events: readonly JournalEvent[]) => Promise<void>,
  ) {}

  record(event: JournalEvent): void {
    evolve(this.state, event);
    this.#written = Promise.all([this.#written, this.write([event])]).then(() => undefined);
    // The failure is reported to whoever asks for `committed`.
    this.#written.catch(() => undefined);
  }

  /** Folds in an event that has reached the journal some other way. */
  adopt(event: JournalEvent): void {
    evolve(this.state, event);
  }

  /** Rejects for good once a write has failed, as the state is then ahead of the journal and must be loaded again. */
  committed(): Promise<unknown> {
    return this.#written;
  }
}

/** A client of the proxy may give any session's id, and must not add to that session's holds or history. */
const isByProxy = (event: JournalEvent): boolean => event.event === 'verdict' && event.trace_id !== undefined;

export async function loadSessionLog(journal: Journal, sessionId: string): Promise<SessionLog> {
  // The number is that of `SessionState`'s shape. After a change to it, old snapshots are ignored and rebuilt.
  const name = `session/2/${sessionId}`;
  const saved = await journal.loadSnapshot<SessionState>(name);
  const state = saved?.state ?? initialState();
  let seq = saved?.seq ?? 0;
  let folded = 0;
  for await (const entry of journal.read({ sessionId, afterSeq: seq })) {
    if (!isByProxy(entry.event)) evolve(state, entry.event);
    seq = entry.seq;
    folded++;
  }
  if (folded >= SNAPSHOT_EVERY) await journal.saveSnapshot(name, { seq, state });
  return new SessionLog(state, (events) => journal.append(events));
}
