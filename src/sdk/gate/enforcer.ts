import { isDeepStrictEqual } from 'node:util';
import { LRUCache } from 'lru-cache';
import {
  catchError,
  concatWith,
  defer,
  firstValueFrom,
  fromEvent,
  ignoreElements,
  lastValueFrom,
  map,
  NEVER,
  of,
  race,
  shareReplay,
} from 'rxjs';
import { type Batch, footprintOfCall, keyOf, type ToolCall } from '../../core/call.js';
import { Governor } from '../../core/governor.js';
import { abandoned } from '../../core/holds/settlements.js';
import { MemoryLimits } from '../../core/limits/limits.js';
import { MemorySession, SessionMemory } from '../../core/sessions/memory-session.js';
import { NO_SESSION, type Ruling } from '../../journal/events.js';
import { stepsOf } from '../../policy/history.js';
import { quorumText } from '../../policy/quorum.js';
import { maskText } from '../../scanning/secrets/mask-text.js';
import { messageOf } from '../../util/errors.js';
import { gateVerdictOf, type GuardedCall, INPUT_CHANGED, jsonOf, MAX_SESSIONS, now, RUN_PREFIX } from './call.js';
import type { Judge } from './judge.js';
import { Listeners } from './listeners.js';
import { Rulebook } from './rulebook.js';
import type { Settings } from './settings.js';
import type { CallContext, GateConfig, GateVerdict } from './types.js';
import { parseJsonOrThrow } from '../../util/json.js';

const RUN_ENDED = abandoned('The run ended before anyone decided on this call.');

class HostSession extends SessionMemory {
  /** Calls allowed by a plain `guard`. Their results may be reported until the session's next call is judged. */
  readonly unreported: { call: ToolCall; at: number }[] = [];
}

const sessionCache = (): LRUCache<string, HostSession> =>
  new LRUCache({ max: MAX_SESSIONS, memoMethod: () => new HostSession() });

/** The host can change its input during a wait, so a copy is judged, and compared with the original before an allow. */
function frozen(call: ToolCall): Batch {
  const json = jsonOf(call.input);
  return {
    calls: [json === undefined ? call : { ...call, input: parseJsonOrThrow(json) }],
    release: 'each',
    objection: () => (jsonOf(call.input) === json ? undefined : INPUT_CHANGED),
  };
}

/** The library's adapter: puts the host's calls to the governor, and its holds to the host's `onHold`. */
export class Enforcer implements Judge {
  readonly rulebook: Rulebook;
  readonly listeners: Listeners;
  readonly #governor: Governor;
  readonly #limits = new MemoryLimits();
  readonly #ownSession = new HostSession();
  readonly #sessions = sessionCache();
  /** Apart, so that a stream of short runs cannot make a named session start its counts again. */
  readonly #runs = sessionCache();

  constructor(
    settings: Settings,
    private readonly config: GateConfig,
  ) {
    this.listeners = new Listeners(config);
    this.rulebook = new Rulebook(settings, (problem) => this.listeners.problem(problem));
    this.#governor = new Governor(
      () => this.rulebook.gate,
      config.onHold ? { holdTimeoutMs: settings.holdTimeoutMs } : {},
    );
  }

  async decide(guarded: GuardedCall): Promise<Ruling> {
    const { call, context } = guarded;
    const memory = this.#memoryOf(guarded);
    const session = this.#sessionOf(guarded, memory);
    const gate = this.rulebook.current;
    let batch: Batch = gate && !gate.byHookGate ? { calls: [call], release: 'each' } : frozen(call);
    if (!gate) await this.rulebook.loaded().catch(() => undefined);
    this.#endUnreported(memory, session);

    const judged = firstValueFrom(this.#governor.judge(batch, session));
    if (session.openVerdict() && !batch.objection) batch = frozen(call);
    // Even a ready answer is awaited, so that calls guarded together do not count as one after another.
    let { ruling } = await judged;
    if (ruling.decision === 'hold') ruling = await this.#askPerson(batch, session, context);

    if (ruling.decision === 'hold') this.withdraw(guarded);
    else if (ruling.decision === 'allow' && context.outcomeKey === undefined)
      memory.unreported.push({ call: { ...call, input: {} }, at: now() });
    return ruling;
  }

  async denies(guarded: GuardedCall): Promise<boolean> {
    const memory = this.#memoryOf(guarded);
    const session = this.#sessionOf(guarded, memory);
    await this.rulebook.loaded().catch(() => undefined);
    this.#endUnreported(memory, session);
    return this.#governor.preview({ calls: [guarded.call], release: 'each' }, session)[0]!.decision === 'deny';
  }

  /** With no `outcomeKey`, the call is the first unreported one of its kind. */
  recordOutcome(guarded: GuardedCall, ok: boolean): void {
    const memory = this.#memoryOf(guarded);
    const { outcomeKey, finishedAt } = guarded.context;
    let call: ToolCall | undefined = guarded.call;
    if (outcomeKey === undefined) {
      const steps = stepsOf(footprintOfCall(call, this.rulebook.gate.toolArguments));
      const alike = memory.history.running.filter((running) => isDeepStrictEqual(running.steps, steps));
      const place = memory.unreported.findIndex((other) => alike.some(({ key }) => key === keyOf(other.call)));
      call = place < 0 ? undefined : memory.unreported.splice(place, 1)[0]?.call;
    }
    if (call)
      this.#governor.recordOutcome(call, { ran: true, ok, at: finishedAt || now() }, this.#sessionOf(guarded, memory));
  }

  withdraw(guarded: GuardedCall): void {
    const session = this.#sessionOf(guarded, this.#memoryOf(guarded));
    this.#governor.recordOutcome(guarded.call, { ran: false, ok: false, at: now() }, session);
  }

  async ready(): Promise<void> {
    await this.rulebook.loaded();
  }

  async flush(): Promise<void> {
    await Promise.all([this.listeners.flush(), this.rulebook.reporter?.flush()]);
  }

  async close(): Promise<void> {
    await Promise.all([this.listeners.flush(), this.rulebook.close()]);
  }

  /** A call with no reported result has run, but has not passed. */
  #endUnreported({ unreported }: HostSession, session: MemorySession): void {
    for (const { call, at } of unreported.splice(0))
      this.#governor.recordOutcome(call, { ran: true, ok: false, at }, session);
  }

  #memoryOf({ caller: { sessionId } }: GuardedCall): HostSession {
    if (sessionId === NO_SESSION) return this.#ownSession;
    return (sessionId.startsWith(RUN_PREFIX) ? this.#runs : this.#sessions).memo(sessionId);
  }

  #sessionOf({ caller, context }: GuardedCall, memory: HostSession): MemorySession {
    return new MemorySession(caller, memory, this.#limits, ({ decision, warnings, shadow }, verdict) => {
      const copy = (): GateVerdict => gateVerdictOf(verdict(), context);
      if (decision !== 'allow' || warnings || shadow) this.rulebook.reporter?.report(copy());
      this.listeners.verdict(copy);
    });
  }

  /** Resolves with the verdict that ends the hold, or with the hold itself if there is nobody to ask. */
  async #askPerson(batch: Batch, session: MemorySession, context: CallContext): Promise<Ruling> {
    const { onHold } = this.config;
    const { signal } = context;
    const hold = session.openVerdict()!;
    if (context.hold === 'approved' || context.hold === 'declined') {
      session.decide(context.hold === 'approved');
      return lastValueFrom(this.#governor.awaitHolds(batch, session));
    }
    if (!onHold || context.hold === 'throw') return hold;

    const question = new AbortController();
    const ended = signal?.aborted
      ? of(RUN_ENDED)
      : signal
        ? fromEvent(signal, 'abort').pipe(map(() => RUN_ENDED))
        : NEVER;
    // Only `true` approves.
    const asked = defer(async () => {
      // `onHold` says yes or no, and names nobody.
      if (hold.quorums) throw new Error(`it needs ${quorumText(hold.quorums)}, which only a connected gate can check`);
      session.decide((await onHold(gateVerdictOf(hold, context), { signal: question.signal })) === true);
    }).pipe(
      ignoreElements(),
      catchError((error: unknown) =>
        of({
          code: 'HOLD_UNAVAILABLE',
          reason: `Nobody could be asked about this call (${maskText(messageOf(error))}).`,
        }),
      ),
    );
    const interrupted = race(ended, asked.pipe(concatWith(NEVER))).pipe(shareReplay({ bufferSize: 1, refCount: true }));
    const verdict = await lastValueFrom(this.#governor.awaitHolds({ ...batch, interrupted }, session));
    if (verdict.settled_by !== 'person') question.abort();
    return verdict;
  }
}
