import { LRUCache } from 'lru-cache';
import { filter, of, tap } from 'rxjs';
import { approvalPauses } from '../operators/approval-pauses.js';
import { judge } from '../operators/judge.js';
import { resolveCalls } from '../operators/resolve-calls.js';
import { isRequest } from '../src/adapters/trueforge/api/wire.js';
import { callerOf } from '../src/adapters/trueforge/session/batch.js';
import { Transcript } from '../src/adapters/trueforge/transcript/transcript.js';
import { callsIn } from '../src/adapters/trueforge/transcript/updates.js';
import { type Caller, keyOf, proposed, type ToolCall } from '../src/core/call.js';
import type { Gatekeeper } from '../src/core/gatekeeper.js';
import { Governor } from '../src/core/governor.js';
import { MemoryLimits } from '../src/core/limits/limits.js';
import { JournalSession } from '../src/core/sessions/journal-session.js';
import { SessionLog } from '../src/core/sessions/session-log.js';
import { evolve, initialState } from '../src/core/sessions/session-state.js';
import { callKey, type JournalEvent } from '../src/journal/events.js';
import type { ProposedCall } from '../src/policy/judgement.js';
import type { RecordedEvent } from '../src/tools/recordings/assemble.js';

/** A session is taken to be over once this many others have had events since its last. */
const INTERLEAVED_SESSIONS = 10_000;

export interface Replayed {
  /** What the daemon would have journalled. */
  readonly event: JournalEvent;
  /** The call that it is about, unmasked. */
  readonly original?: ProposedCall;
}

const NO_JOURNAL = {
  append: (): Promise<void> => Promise.resolve(),
  appendExclusively: (): Promise<void> => Promise.reject(new Error('A replay has no journal to lock.')),
};

/** Keeps a recorded session's events in place of a journal. */
class ReplayLog extends SessionLog {
  readonly events: JournalEvent[] = [];

  constructor(private readonly limits: MemoryLimits) {
    super(initialState(), NO_JOURNAL);
  }

  override record(event: JournalEvent): void {
    // Under these rules a denied or held call would not have run so, whatever the recording shows.
    if (event.event === 'observed' && this.state.statuses[callKey(event)]) return;
    if (event.event === 'alert' && event.type === 'VERDICT_OVERRIDDEN') return;
    evolve(this.state, event);
    if (event.event === 'verdict' || event.event === 'observed' || event.event === 'finished') this.limits.note(event);
    // Charges are hashed with a key of this run alone, and the output must be the same on every run.
    this.events.push('charges' in event ? { ...event, charges: undefined } : event);
  }
}

/** One recorded session on its way through the daemon's own operators, with no journal and nothing answered. */
class SessionReplay {
  readonly #transcript = new Transcript();
  readonly #log: ReplayLog;
  readonly #session: JournalSession;
  readonly #unread: RecordedEvent[] = [];

  constructor(
    caller: Caller,
    private readonly governor: Governor,
    limits: MemoryLimits,
  ) {
    this.#log = new ReplayLog(limits);
    this.#session = new JournalSession(caller, this.#log, { limits, now: () => this.#transcript.lastEventAt });
  }

  /** The requests of one pause come in a run, and are judged together before whatever follows them. */
  push(recorded: RecordedEvent): Replayed[] {
    const replayed = isRequest(recorded.event) ? [] : this.flush();
    this.#unread.push(recorded);
    return replayed;
  }

  flush(): Replayed[] {
    const calls = new Map<string, ToolCall>();
    const { clearings } = this.#transcript;
    const failures: unknown[] = [];
    // With no hook gate the pipeline is synchronous.
    of(this.#unread.splice(0))
      .pipe(
        approvalPauses(this.#transcript, { early: true }),
        // Catching up visits every open call, which is too much for each event of a recording with no results.
        filter(({ kind }) => kind !== 'caught-up' || this.#transcript.clearings > clearings),
        resolveCalls(),
        tap((update) => callsIn(update).forEach((call) => calls.set(keyOf(call), call))),
        judge(this.governor, this.#session),
      )
      .subscribe({ error: (error: unknown) => failures.push(error) });
    if (failures.length > 0) throw failures[0];
    this.#transcript.setAside();
    return this.#log.events.splice(0).map((event) => {
      const call = 'tool_call_id' in event ? calls.get(callKey(event)) : undefined;
      return { event, original: call && proposed(call, this.#session.caller) };
    });
  }
}

/**
 * What `gate` makes of recordings: every pause is judged, whatever its age and whoever answered it.
 * Times are the recording's own, so the output is the same on every run.
 */
export async function* replay(
  events: AsyncIterable<RecordedEvent>,
  gate: Gatekeeper,
  { agent = null, user, groups }: Partial<Pick<Caller, 'agent' | 'user' | 'groups'>> = {},
): AsyncGenerator<Replayed> {
  const governor = new Governor(() => gate);
  const limits = new MemoryLimits();
  const sessions = new LRUCache<string, SessionReplay>({ max: INTERLEAVED_SESSIONS });
  /** Sessions whose last event is a request, of which more may follow. */
  const asking = new Set<SessionReplay>();
  let previous: SessionReplay | undefined;
  for await (const recorded of events) {
    const id = recorded.sessionId;
    const session =
      sessions.get(id) ?? new SessionReplay({ ...callerOf('replay', { id, agent }), user, groups }, governor, limits);
    sessions.set(id, session);
    // So that output follows the order of the files.
    if (previous && previous !== session && !asking.has(previous)) yield* previous.flush();
    previous = session;
    yield* session.push(recorded);
    if (isRequest(recorded.event)) asking.add(session);
    else asking.delete(session);
  }
  for (const session of previous ? asking.add(previous) : []) yield* session.flush();
}
