import { randomBytes } from 'node:crypto';
import { Mutex } from 'async-mutex';
import { type Observable, of, Subject } from 'rxjs';
import type { HoldDecision } from '../../journal/control-events.js';
import { callKey, type Ruling, type Verdict } from '../../journal/events.js';
import { begin, emptyHistory, finish, forget, type History } from '../../policy/history.js';
import { type Caller, footprintOfCall, keyOf, type Outcome, placeOf, type ToolCall } from '../call.js';
import type { HoldClosure } from '../holds/approval-service.js';
import { type Denial, withDenial } from '../holds/denials.js';
import type { LimitLedger } from '../limits/ledger.js';
import type { MemoryLimits } from '../limits/limits.js';
import { iso, type RecordContext, verdictOn } from '../records.js';
import type { JudgeUnasked, Session } from './session.js';

/** Nothing here outlives the process, so its own key is enough to tell apart calls that differ only in a secret. */
const hashKey = randomBytes(32);

/** What outlasts a call, where there is no journal. It grows with a session's distinct tools, and not with its calls. */
export class SessionMemory {
  history = emptyHistory();
  denials: readonly Denial[] = [];
  readonly lock = new Mutex();
}

/** One call's view of a session that lives in memory. It knows of no halts, and an allow is released at once. */
export class MemorySession implements Session {
  #hold: Verdict | undefined;
  #decision: HoldDecision | undefined;
  #changes: Subject<void> | undefined;

  constructor(
    readonly caller: Caller,
    private readonly memory: SessionMemory,
    /** Shared by all sessions. */
    readonly limits: MemoryLimits,
    /** Masking costs more than judging, so the verdict is built only for a listener that asks for it. */
    private readonly onVerdict: (ruling: Ruling, verdict: () => Verdict) => void,
  ) {}

  get history(): History {
    return this.memory.history;
  }

  get denials(): readonly Denial[] {
    return this.memory.denials;
  }

  get lock(): Mutex {
    return this.memory.lock;
  }

  get changes(): Subject<void> {
    return (this.#changes ??= new Subject());
  }

  now(): number {
    return Date.now();
  }

  context(): RecordContext {
    return { ...this.caller, now: this.now(), hashKey };
  }

  /** Takes a person's word on the hold. */
  decide(approved: boolean): void {
    if (!this.#hold) return;
    const { session_id, hold_id = '', input_hash } = this.#hold;
    const by = { name: 'a person', via: 'library' } as const;
    this.#decision = { event: 'hold_decision', at: iso(this.now()), session_id, hold_id, input_hash, approved, by };
    this.changes.next();
  }

  decisionOn(): HoldDecision | undefined {
    return this.#decision;
  }

  openVerdict(): Verdict | undefined {
    return this.#hold;
  }

  record(call: ToolCall, ruling: Ruling, now: number): void {
    if (ruling.decision !== 'deny') this.memory.history = begin(this.history, keyOf(call), footprintOfCall(call));
    const verdict = (): Verdict => verdictOn(call, ruling, { ...this.caller, now, hashKey });
    if (ruling.decision === 'allow' && ruling.charges)
      this.limits.note({ event: 'verdict', ...placeOf(call, this.caller), ...ruling, at: iso(now) });
    if (ruling.decision !== 'hold') return this.onVerdict(ruling, verdict);
    this.append({ ...verdict(), hold_id: `hold_${randomBytes(8).toString('hex')}` });
  }

  append(verdict: Verdict): void {
    this.#hold = verdict.decision === 'hold' ? verdict : undefined;
    if (verdict.decision === 'deny') this.memory.history = forget(this.history, callKey(verdict));
    this.memory.denials = withDenial(this.denials, verdict);
    this.limits.note(verdict);
    this.onVerdict(verdict, () => verdict);
  }

  closeHolds(closures: readonly HoldClosure[]): Observable<boolean> {
    for (const { verdict } of closures) this.append(verdict);
    return of(true);
  }

  withLimits<T>(work: (ledger: LimitLedger) => T): Observable<T> {
    return this.limits.exclusively(work);
  }

  recordOutcome(call: ToolCall, { ran, ok, at }: Outcome, judge: JudgeUnasked): undefined {
    if (this.limits.isInUse) this.limits.note({ event: 'finished', ...placeOf(call, this.caller), ran });
    const key = keyOf(call);
    const { history } = this;
    if (!ran) return void (this.memory.history = forget(history, key));
    // A call that ran unasked counts too.
    const isBegun = history.running.some((running) => running.key === key);
    const charges = isBegun ? undefined : judge().charges;
    if (charges) {
      const times = { at: iso(this.now()), finished_at: iso(at) };
      this.limits.note({ event: 'observed', ...placeOf(call, this.caller), charges, ...times });
    }
    this.memory.history = finish(isBegun ? history : begin(history, key, footprintOfCall(call)), key, { ok, at });
  }

  committed(): Observable<unknown> {
    return of(true);
  }

  halt(): undefined {}

  isDenied(): boolean {
    return false;
  }

  closedElsewhere(): Verdict[] {
    return [];
  }
}
