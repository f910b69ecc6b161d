import { LRUCache } from 'lru-cache';
import { filter, of, tap } from 'rxjs';
import { approvalPauses } from '../operators/approval-pauses.js';
import { judge } from '../operators/judge.js';
import { record } from '../operators/record.js';
import { resolveCalls } from '../operators/resolve-calls.js';
import type { Gatekeeper, ProposedCall } from '../src/core/gatekeeper.js';
import { callKey, type JournalEvent } from '../src/journal/events.js';
import type { RecordedEvent } from '../src/tools/recordings/read.js';
import { type Context, keyOf, proposed } from '../src/core/records.js';
import { evolve, initialState } from '../src/core/session-state.js';
import type { ToolCall } from '../src/adapters/trueforge/transcript/resolve.js';
import { callsIn } from '../src/adapters/trueforge/transcript/updates.js';
import { Transcript } from '../src/adapters/trueforge/transcript/transcript.js';
import { isRequest } from '../src/adapters/trueforge/api/wire.js';

/** A session is taken to be over once this many others have had events since its last. */
const INTERLEAVED_SESSIONS = 10_000;

export interface Replayed {
  /** What the daemon would have journalled. */
  readonly event: JournalEvent;
  /** The call that it is about, unmasked. */
  readonly original?: ProposedCall;
}

/** One recorded session on its way through the daemon's own operators, with no journal and nothing answered. */
class SessionReplay {
  readonly #transcript = new Transcript();
  readonly #state = initialState();
  readonly #unread: RecordedEvent[] = [];

  constructor(
    private readonly sessionId: string,
    private readonly gate: Gatekeeper,
    private readonly agent: string | null,
  ) {}

  /** The requests of one pause come in a run, and are judged together before whatever follows them. */
  push(recorded: RecordedEvent): Replayed[] {
    const replayed = isRequest(recorded.event) ? [] : this.flush();
    this.#unread.push(recorded);
    return replayed;
  }

  flush(): Replayed[] {
    const { sessionId, gate, agent } = this;
    const state = this.#state;
    const context = (): Context => ({ sessionId, agent, state, now: this.#transcript.lastEventAt });
    const calls = new Map<string, ToolCall>();
    const replayed: Replayed[] = [];

    const keep = (event: JournalEvent): void => {
      const key = 'tool_call_id' in event ? callKey(event) : '';
      // Under these rules a denied call would not have run, whatever the recording shows.
      if (event.event === 'observed' && state.rulings[key]) return;
      if (event.event === 'alert' && event.type === 'VERDICT_OVERRIDDEN') return;
      evolve(state, event);
      const call = calls.get(key);
      replayed.push({ event, original: call && proposed(call, context()) });
    };

    const { clearings } = this.#transcript;
    const failures: unknown[] = [];
    // With no hook gate the pipeline is synchronous.
    of(this.#unread.splice(0))
      .pipe(
        approvalPauses(this.#transcript, { early: true }),
        // Catching up visits every open call, which is too much for each event of a recording with no results.
        filter(({ kind }) => kind !== 'caught-up' || this.#transcript.clearings > clearings),
        resolveCalls(),
        tap((step) => callsIn(step).forEach((call) => calls.set(keyOf(call), call))),
        judge({ gate, context }),
        record({ record: keep }),
      )
      .subscribe({ error: (error: unknown) => failures.push(error) });
    if (failures.length > 0) throw failures[0];
    this.#transcript.setAside();
    return replayed;
  }
}

/**
 * What `gate` makes of recordings: every pause is judged, whatever its age and whoever answered it.
 * Times are the recording's own, so the output is the same on every run.
 */
export async function* replay(
  events: AsyncIterable<RecordedEvent>,
  gate: Gatekeeper,
  agent: string | null = null,
): AsyncGenerator<Replayed> {
  const sessions = new LRUCache<string, SessionReplay>({ max: INTERLEAVED_SESSIONS });
  /** Sessions whose last event is a request, of which more may follow. */
  const asking = new Set<SessionReplay>();
  let previous: SessionReplay | undefined;
  for await (const recorded of events) {
    const session = sessions.get(recorded.sessionId) ?? new SessionReplay(recorded.sessionId, gate, agent);
    sessions.set(recorded.sessionId, session);
    // So that output follows the order of the files.
    if (previous && previous !== session && !asking.has(previous)) yield* previous.flush();
    previous = session;
    yield* session.push(recorded);
    if (isRequest(recorded.event)) asking.add(session);
    else asking.delete(session);
  }
  for (const session of previous ? asking.add(previous) : []) yield* session.flush();
}
