import { isDeepStrictEqual } from 'node:util';
import type { Call } from '../../policy/call.js';
import { footprintOf } from '../../policy/footprint.js';
import { begin, emptyHistory, finish, type Footprint, forget, type History } from '../../policy/history.js';
import { type GuardedCall, now } from './call.js';

/** What order and count rules know of one session's calls. */
export class Session {
  #history = emptyHistory();
  /** Calls allowed by a plain `guard`. Their results may be reported until the session's next call is judged. */
  #unreported: { key: string; footprint: Footprint; at: number }[] = [];
  #queue: Promise<unknown> = Promise.resolve();

  /** The history to judge the next call by. A call with no reported result has run, but has not passed. */
  read(): History {
    for (const { key, at } of this.#unreported.splice(0)) this.#history = finish(this.#history, key, { ok: false, at });
    return this.#history;
  }

  /** The call counts from now on. Its input must be readable. */
  begin(call: GuardedCall): Footprint {
    const footprint = footprintOf(call as Call);
    this.#history = begin(this.#history, call.key, footprint);
    return footprint;
  }

  /** Nobody has promised to say when this allowed call ends, so it is taken to end now. */
  release(key: string, footprint: Footprint): void {
    this.#unreported.push({ key, footprint, at: now() });
  }

  /** A call with an `outcomeKey` need not have been judged: one that ran unasked counts too. */
  finish(call: GuardedCall, ok: boolean): void {
    const { outcomeKey, finishedAt } = call.context;
    if (outcomeKey !== undefined && !this.#history.running.some(({ key }) => key === outcomeKey)) this.begin(call);
    const key = outcomeKey ?? this.#claimUnreported(footprintOf(call as Call));
    if (key !== undefined) this.#history = finish(this.#history, key, { ok, at: finishedAt || now() });
  }

  forget(key: string): void {
    this.#history = forget(this.#history, key);
  }

  /** Runs jobs one at a time, in the order given. */
  inTurn<T>(job: () => Promise<T>): Promise<T> {
    const result = this.#queue.then(job);
    this.#queue = result.catch(() => undefined);
    return result;
  }

  #claimUnreported(footprint: Footprint): string | undefined {
    const index = this.#unreported.findIndex((call) => isDeepStrictEqual(call.footprint, footprint));
    return index < 0 ? undefined : this.#unreported.splice(index, 1)[0]?.key;
  }
}
