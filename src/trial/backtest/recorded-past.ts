import { judgeByRules } from '../../gate/judge.js';
import { compilePolicy } from '../../policy/compile.js';
import type { RecordedEvent } from '../../recording/read.js';
import { decide } from '../../session/decide.js';
import { type Context, keyOf, proposed, verdictOn } from '../../session/records.js';
import { evolve, initialState } from '../../session/state.js';
import { resolveCall, resolvePause } from '../../trueforge/resolve.js';
import { Transcript } from '../../trueforge/transcript.js';
import { isRequest } from '../../trueforge/wire.js';
import type { Past } from './rerun.js';

/** It still denies a call that cannot be read, which no candidate should be credited with. */
const NO_RULES = compilePolicy({ local: { sops: [] }, baseline: false });

/** What a daemon with no rules would have journalled of one recorded session, with each call's real arguments. */
class RecordedSession {
  readonly #transcript = new Transcript();
  readonly #state = initialState();

  constructor(
    private readonly sessionId: string,
    private readonly agent: string | null,
  ) {}

  get #context(): Context {
    return { sessionId: this.sessionId, agent: this.agent, state: this.#state, now: this.#transcript.lastEventAt };
  }

  *push(recorded: RecordedEvent): Generator<Past> {
    // A pause is whole once its run of requests has ended.
    if (!isRequest(recorded.event)) yield* this.pausedCalls();
    for (const step of this.#transcript.apply(recorded)) {
      if (!('call' in step)) continue;
      const call = resolveCall(step.call);
      for (const event of decide({ ...step, call }, this.#context)) {
        const judged = keyOf(call) in this.#state.rulings;
        evolve(this.#state, event);
        if (event.event === 'finished') yield { event };
        if (event.event === 'observed' && !judged) yield { event, original: proposed(call, this.#context) };
      }
    }
  }

  *pausedCalls(): Generator<Past> {
    const pause = this.#transcript.pause({ early: true });
    for (const { call, waitsFor } of pause ? resolvePause(pause).waiting : []) {
      if (waitsFor === 'reply' || this.#state.rulings[keyOf(call)]) continue;
      const original = proposed(call, this.#context);
      const event = verdictOn(call, judgeByRules(NO_RULES, original, this.#state.history), this.#context);
      evolve(this.#state, event);
      yield { event, original };
    }
  }
}

/** Recordings as a past to backtest on. Unlike a replay, it keeps each call's result, and judges nothing. */
export async function* recordedPast(events: AsyncIterable<RecordedEvent>, agent: string | null): AsyncGenerator<Past> {
  const sessions = new Map<string, RecordedSession>();
  for await (const recorded of events) {
    const session = sessions.get(recorded.sessionId) ?? new RecordedSession(recorded.sessionId, agent);
    sessions.set(recorded.sessionId, session);
    yield* session.push(recorded);
  }
  for (const session of sessions.values()) yield* session.pausedCalls();
}
