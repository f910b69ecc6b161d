import { LRUCache } from 'lru-cache';
import { BLOCKED_PREFIX } from '../../policy/judgement.js';
import { callKey, type Finished, type Verdict } from '../../journal/events.js';
import type { Journal } from '../../journal/journal.js';
import { succeeded } from '../../policy/footprint.js';
import { abandon, begin, emptyHistory, finish, type Footprint, type History } from '../../policy/history.js';
import { iso } from '../../core/records.js';
import { evolve, initialState, type SessionState } from '../../core/session-state.js';
import type { ConversationItem, WireCall } from './api.js';
import { ByDigest } from './by-digest.js';
import { footprintOfRead, readCall } from './calls.js';
import { textIn } from './prompt.js';

type Result = Extract<ConversationItem, { kind: 'result' }>;

const SESSIONS_KEPT = 1000;
/** As many as a history keeps open. */
const MOST_OPEN = 256;

/**
 * `ran` is null for what reads as a refusal: a tool can print those words too, so the call still counts. Rules ask
 * only of tests whether they passed, so with `isTests` false a long result is not read for that.
 */
function outcomeOf({ content, failed }: Result, isTests = true): Pick<Finished, 'ran' | 'ok'> {
  if (textIn(content).includes(BLOCKED_PREFIX)) return { ran: null, ok: false };
  return { ran: true, ok: !failed && (!isTests || succeeded(content)) };
}

const footprints = new ByDigest<Footprint>(20_000, ({ server, tool }) => tool.length + (server?.length ?? 0));

const footprintOfWire = (call: WireCall, harness: string): Footprint =>
  footprints.of(JSON.stringify([harness, call.server, call.name, call.arguments]), () =>
    footprintOfRead(readCall(call, harness)),
  );

/** A result names its call by id, or by the tool where the API or the client keeps no ids. */
function takeCallOf<Call>(result: Result, open: Call[], names: (call: Call) => readonly unknown[]): Call | undefined {
  const byId = result.id === undefined ? -1 : open.findLastIndex((call) => names(call)[0] === result.id);
  const at = byId >= 0 || result.name === undefined ? byId : open.findIndex((call) => names(call)[1] === result.name);
  return at < 0 ? undefined : open.splice(at, 1)[0];
}

/** The history of a request that names no session: the calls in its own conversation. */
export function historyOf(conversation: readonly ConversationItem[], harness: string): History {
  let history = emptyHistory();
  const open: { key: string; call: WireCall; isTests: boolean }[] = [];
  conversation.forEach((said, place) => {
    if (said.kind === 'call') {
      const key = String(place);
      const footprint = footprintOfWire(said.call, harness);
      history = begin(history, key, footprint);
      const isTests = footprint.actions.includes('run_tests');
      if (open.push({ key, call: said.call, isTests }) > MOST_OPEN) open.shift();
    } else if (said.kind === 'result') {
      const begun = takeCallOf(said, open, ({ call }) => [call.id, call.name]);
      if (!begun) return;
      const { ran, ok } = outcomeOf(said, begun.isTests);
      history = ran ? finish(history, begun.key, { ok, at: 0 }) : abandon(history, begun.key);
    }
  });
  return history;
}

export function finished(verdict: Verdict, outcome: Pick<Finished, 'ran' | 'ok'>, now: number): Finished {
  const { session_id, turn_id, thread_id, tool_call_id, source_event_id } = verdict;
  const call = { session_id, turn_id, thread_id, tool_call_id, source_event_id };
  return { event: 'finished', at: iso(now), ...call, ...outcome, finished_at: iso(now) };
}

interface Session {
  readonly state: SessionState;
  seq: number;
}

/** The sessions that clients name, as the journal has them: other proxies on the store add to them too. */
export class Sessions {
  readonly #loaded = new LRUCache<string, Session>({ max: SESSIONS_KEPT });
  readonly #busy = new Map<string, Promise<unknown>>();

  constructor(private readonly journal: Journal) {}

  /** Runs `work` on the session as it stands, after any other work on it, so that no two calls take one place in a count. */
  alone<T>(id: string, work: (state: SessionState) => Promise<T>): Promise<T> {
    const done = (this.#busy.get(id) ?? Promise.resolve()).then(async () => work(await this.#level(id)));
    const release = (): unknown => this.#busy.get(id) === over && this.#busy.delete(id);
    const over: Promise<unknown> = done.then(release, release);
    this.#busy.set(id, over);
    return done;
  }

  /** Records how the session's calls went, which the proxy learns only from the next request. */
  noteResults(id: string, news: readonly ConversationItem[], now: number): Promise<void> {
    const results = news.filter((said) => said.kind === 'result');
    if (results.length === 0) return Promise.resolve();
    return this.alone(id, (state) => {
      const open = Object.values(state.open).filter(({ decision }) => decision === 'allow');
      const events = results.flatMap((result) => {
        const verdict = takeCallOf(result, open, ({ tool_call_id, tool }) => [tool_call_id, tool]);
        return verdict ? finished(verdict, outcomeOf(result), now) : [];
      });
      return this.journal.append(events);
    });
  }

  async #level(id: string): Promise<SessionState> {
    const session = this.#loaded.get(id) ?? { state: initialState(), seq: 0 };
    const filter = { sessionId: id, afterSeq: session.seq, events: ['verdict', 'finished'] as const };
    for await (const { seq, event } of this.journal.read(filter)) {
      // The daemon may have a session by the same id, which is not the client's to read or to add to.
      const isOurs = event.event === 'finished' ? session.state.open[callKey(event)] : 'trace_id' in event;
      if (isOurs) evolve(session.state, event);
      session.seq = seq;
    }
    this.#loaded.set(id, session);
    return session.state;
  }
}
