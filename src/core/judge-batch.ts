import type { Mutex } from 'async-mutex';
import { concatMap, defer, forkJoin, from, lastValueFrom, mergeAll, mergeMap, NEVER, Observable, of, tap } from 'rxjs';
import type { Ruling } from '../journal/events.js';
import { begin } from '../policy/history.js';
import type { Judgement } from '../policy/judgement.js';
import { inSlices } from '../util/slices.js';
import { type Batch, footprintOfCall, type Objection, type ToolCall } from './call.js';
import type { Gatekeeper } from './gatekeeper.js';
import { denialOf } from './holds/denials.js';
import { byNewRuling, OVERTAKEN, settle } from './holds/settlements.js';
import { underNeverStore } from './input/not-stored.js';
import { byHookGate, byRules, denial, objectionTo, patienceOf } from './judge-call.js';
import { type Candidate, LimitJudge } from './limits/judge-limits.js';
import { coversHookGate, paired } from './pairing/paired.js';
import type { EarlierVerdict } from './pairing/recent-verdicts.js';
import { iso } from './records.js';
import type { Repeats } from './sessions/repeats.js';
import type { Session } from './sessions/session.js';

export interface JudgeOptions {
  /** Absent in replay, where no hold is ended. */
  readonly holdTimeoutMs?: number;
  /** Starts to time one call's judging, and gives the function that stops it. */
  readonly timer?: () => () => void;
}

export interface Ruled {
  readonly call: ToolCall;
  readonly ruling: Ruling;
}

const isDenial = ({ decision }: Judgement): boolean => decision === 'deny';

const areAnalysed = (calls: readonly ToolCall[]): boolean => calls.some(({ analysis }) => analysis);

/** Holds the lock from subscription until `work` ends or is left. */
const exclusively = <T>(lock: Mutex, work: Observable<T>): Observable<T> =>
  new Observable((subscriber) => {
    void lock.acquire().then((release) => {
      subscriber.add(release);
      if (!subscriber.closed) work.subscribe(subscriber);
    });
  });

/** Gives the calls of one batch their first verdicts: halt, rules, hook gate, limits, record. */
export class BatchJudge {
  constructor(
    private readonly gate: Gatekeeper,
    private readonly batch: Batch,
    private readonly session: Session,
    private readonly options: JudgeOptions,
  ) {}

  verdictsOn(calls: readonly ToolCall[]): Observable<Ruled> {
    const { gate, session } = this;
    this.#repeats?.match(calls);
    if (this.batch.release === 'all-or-none') return defer(() => this.#allOrNone(calls));
    if (!gate.byHookGate) {
      if (gate.claimsOf ?? this.#repeats) return this.#inTurn(calls, (call) => this.#withHookGate(call, NEVER));
      if (areAnalysed(calls)) return this.#inTurn(calls, (call) => of(this.#atOnce(call)));
      return new Observable((subscriber) => {
        for (const call of calls) subscriber.next(this.#atOnce(call));
        subscriber.complete();
      });
    }
    const patience = patienceOf(this.batch, session);
    if (!gate.usesHistory)
      return this.#inTurn(calls, (call) => of(call)).pipe(mergeMap((call) => this.#withHookGate(call, patience)));
    // A count must not include a call that the hook gate goes on to refuse, so these calls take turns.
    const inTurn = defer(() => this.#inTurn(this.#refusedFirst(calls), (call) => this.#withHookGate(call, patience)));
    return session.lock ? exclusively(session.lock, inTurn) : inTurn;
  }

  /** What the rules say of each call, with the calls before it in view. It records nothing. */
  preview(calls: readonly ToolCall[]): Judgement[] {
    let { history } = this.session;
    return calls.map((call, place) => {
      const judgement = this.#byRules(call, history);
      if (this.gate.usesHistory && place < calls.length - 1)
        history = begin(history, `proposed/${place}`, footprintOfCall(call));
      return judgement;
    });
  }

  /** Large calls take time even to write down. */
  #inTurn<T>(calls: readonly ToolCall[], work: (call: ToolCall) => Observable<T>): Observable<T> {
    const flush = (): Promise<unknown> => lastValueFrom(this.session.committed());
    return from(calls).pipe(areAnalysed(calls) ? inSlices(work, flush) : concatMap(work));
  }

  #atOnce(call: ToolCall): Ruled {
    const timed = this.options.timer?.();
    const judgement = this.#byRules(call);
    timed?.();
    return this.#record(call, judgement, this.session.pairing?.take(call));
  }

  #withHookGate(call: ToolCall, patience: Observable<Objection>): Observable<Ruled> {
    const { gate, session } = this;
    const timed = this.options.timer?.();
    const earlier = session.pairing?.take(call);
    const soFar = this.#byRules(call);
    const asked = coversHookGate(earlier, call)
      ? of(soFar)
      : byHookGate(call, soFar, { gate, caller: session.caller, patience });
    return asked.pipe(
      tap(() => timed?.()),
      concatMap((judgement) =>
        this.#admit([{ call, judgement, earlier }], ([ruling]) => this.#record(call, ruling!, earlier)),
      ),
    );
  }

  /** A call may lean on the one beside it, as a deletion does on a backup, so nothing is recorded until all are judged. */
  #allOrNone(calls: readonly ToolCall[]): Observable<Ruled> {
    const { gate, session } = this;
    const isFinal = (judgements: Judgement[]): boolean =>
      judgements.some((each, at) => isDenial(each) || this.#heldInVain(calls[at]!, each));
    const soFar = this.preview(calls);
    const ask = (patience: Observable<Objection>): Observable<Judgement[]> =>
      forkJoin(calls.map((call, at) => byHookGate(call, soFar[at]!, { gate, caller: session.caller, patience })));
    const recordAll = (judgements: Judgement[]): Ruled[] => {
      const isRefused = isFinal(judgements);
      return judgements.map((judgement, at) => {
        const falls = isRefused && !isDenial(judgement) && !this.#heldInVain(calls[at]!, judgement);
        return this.#record(calls[at]!, falls ? denial(OVERTAKEN, gate) : judgement);
      });
    };
    return (isFinal(soFar) || !gate.byHookGate ? of(soFar) : ask(patienceOf(this.batch, session))).pipe(
      concatMap((judgements) => {
        const candidates = judgements.map((judgement, at) => ({ call: calls[at]!, judgement }));
        if (gate.claimsOf && !isFinal(judgements)) return this.#admit(candidates, recordAll);
        const uncounted = (): Ruled[] => recordAll(judgements);
        return this.#repeatsFor(candidates)?.exclusively(calls, uncounted) ?? of(uncounted());
      }),
      mergeAll(),
    );
  }

  #admit<T>(candidates: readonly Candidate[], record: (rulings: Ruling[]) => T): Observable<T> {
    const limits = new LimitJudge(this.gate, this.session, this.batch.conversation);
    return limits.admit(candidates, record, this.#repeatsFor(candidates));
  }

  get #repeats(): Repeats | undefined {
    return this.batch.stopWaiting && this.session.repeats;
  }

  /** Present if one of the calls may make, join or end a repeatable hold, which takes the journal's lock. */
  #repeatsFor(candidates: readonly Candidate[]): Repeats | undefined {
    const repeats = this.#repeats;
    return candidates.some(({ call, judgement }) => judgement.decision === 'hold' || repeats?.holdOf(call))
      ? repeats
      : undefined;
  }

  /** A call that the rules refuse must not wait behind those that go to the hook gate. */
  #refusedFirst(calls: readonly ToolCall[]): readonly ToolCall[] {
    return calls.length < 2
      ? calls
      : [...new Set([...calls.filter((call) => isDenial(this.#byRules(call))), ...calls])];
  }

  #byRules(call: ToolCall, history = this.session.history): Judgement {
    const objection = objectionTo(call, this.batch, this.session);
    if (objection) return denial(objection, this.gate);
    return byRules(call, this.session.caller, this.gate, history, this.session.now());
  }

  /** Why a call that the rules hold is denied instead, if it is. */
  #heldInVain(call: ToolCall, { decision, reason }: Judgement): Objection | undefined {
    if (decision !== 'hold') return undefined;
    const denied = denialOf(call, this.session.denials, this.session.context());
    if (denied) return { code: 'HOLD_DENIED', reason: denied.reason };
    return call.cannotWait === undefined
      ? undefined
      : { code: 'HOLD_UNAVAILABLE', reason: `${reason} ${call.cannotWait}` };
  }

  #record(call: ToolCall, judgement: Judgement, earlier?: EarlierVerdict): Ruled {
    const { gate, batch, session } = this;
    // Either may have come while the hook gate was asked.
    const objection = session.halt() || !isDenial(judgement) ? objectionTo(call, batch, session) : undefined;
    let ruling: Ruling = objection ? denial(objection, gate) : judgement;
    if (earlier) ruling = paired(ruling, earlier, session.caller);

    const now = session.now();
    if (ruling.decision === 'hold') {
      const inVain = this.#heldInVain(call, ruling);
      const { holdTimeoutMs = this.options.holdTimeoutMs } = batch;
      if (inVain) ruling = { ...ruling, decision: 'deny', ...inVain, ...(ruling.charges && { charges: undefined }) };
      else if (holdTimeoutMs !== undefined) ruling = { ...ruling, expires_at: iso(now + holdTimeoutMs) };
    }
    if (ruling.decision === 'hold' && this.#repeats) ruling = { ...ruling, repeatable: true };
    const joined = this.#joinHold(call, ruling, now);
    if (!joined) session.record(underNeverStore(call, this.gate.neverStore), ruling, now);
    return { call, ruling: joined ?? ruling };
  }

  /** If the call repeats one that is held, it waits for that hold, or ends it. Gives its verdict then. */
  #joinHold(call: ToolCall, ruling: Ruling, now: number): Ruling | undefined {
    const hold = this.#repeats?.holdOf(call);
    if (!hold) return undefined;
    if (ruling.decision === 'hold') {
      this.#repeats?.wait(hold);
      return hold;
    }
    const how = byNewRuling(ruling);
    const ending = how && settle(hold, how, now);
    if (ending) this.session.append(ending);
    return ending;
  }
}
