import { type JournalEvent, NO_SESSION } from '../../journal/events.js';
import type { Entry, Journal, Snapshot } from '../../journal/journal.js';
import type { Caller } from '../call.js';
import { evolveFor, snapshotName, stateOf } from './session-log.js';
import { initialState, type SessionState } from './session-state.js';

/** Of a session that has gone quiet, this many of the last accepted answers are remembered. */
const LAST_ANSWERS = 8;

type Archiving = Pick<Journal, 'read' | 'page'> & {
  loadCarried<State>(name: string): Promise<Snapshot<State> | undefined>;
};

/** Forgets the calls that are over, one by one. The history that rules read still counts them. */
function compact(state: SessionState, lastResultAt: number): void {
  for (const key of Object.keys(state.reported)) {
    for (const byCall of [state.reported, state.statuses, state.held]) delete byCall[key];
  }
  state.archivedUntil = Math.max(state.archivedUntil ?? 0, lastResultAt);
  // A gateway joins a chat's turns by these.
  if (Object.keys(state.turns).length > 0) return;
  const accepted = Object.entries(state.attempts).filter(([, { outcome }]) => outcome === 'accepted');
  for (const [target] of accepted.slice(0, -LAST_ANSWERS)) delete state.attempts[target];
}

/** Works out the state of each session that has entries in a stretch of the journal, as of that stretch's end. */
export class SessionCarrier {
  readonly #callers = new Map<string, Caller>();

  constructor(
    private readonly journal: Archiving,
    private readonly range: { readonly afterSeq: number; readonly beforeSeq: number },
    private readonly reduce: (entry: Entry) => Entry,
  ) {}

  get size(): number {
    return this.#callers.size;
  }

  /** Show it every entry of the stretch first. */
  see(event: JournalEvent): void {
    if (!('session_id' in event) || event.event === 'trace' || (event.session_id ?? NO_SESSION) === NO_SESSION) return;
    if (event.event === 'finished' || 'by' in event) return;
    const caller = { source: 'watcher', ...event, sessionId: event.session_id } as unknown as Caller;
    const name = snapshotName(caller);
    if (!this.#callers.has(name)) this.#callers.set(name, { ...caller, input: undefined } as Caller);
  }

  async *states(): AsyncGenerator<{ name: string; state: SessionState }> {
    const { journal, range } = this;
    for (const [name, caller] of this.#callers) {
      const { sessionId } = caller;
      const state = (await stateOf(caller, (each) => journal.loadCarried(each)))?.state ?? initialState();
      let lastResultAt = 0;
      for await (const entry of journal.read({ sessionId, ...range })) {
        const { event } = this.reduce(entry);
        evolveFor(caller, state, event);
        if ('finished_at' in event) lastResultAt = Math.max(lastResultAt, Date.parse(event.finished_at));
      }
      const later = await journal.page({ sessionId, afterSeq: range.beforeSeq - 1 }, { limit: 1 });
      if (later.entries.length === 0) compact(state, lastResultAt);
      yield { name, state };
    }
  }
}
