import {
  concatMap,
  defer,
  EMPTY,
  forkJoin,
  map,
  merge,
  mergeMap,
  NEVER,
  type Observable,
  of,
  startWith,
  takeUntil,
  takeWhile,
  tap,
} from 'rxjs';
import type { Observed, Verdict } from '../journal/events.js';
import type { Judgement } from '../policy/judgement.js';
import { backgroundTimer } from '../util/background-timer.js';
import { analysed, needAnalysis, withoutStaleAnalysis, withSoundAnalysis } from './analysis/large-calls.js';
import type { Batch, Objection, Outcome, ToolCall } from './call.js';
import type { Gatekeeper } from './gatekeeper.js';
import type { HoldClosure } from './holds/approval-service.js';
import { expiryOf } from './holds/controls.js';
import { type Approval, dueHolds, type Holds, holdsIn } from './holds/due.js';
import { needsRecheck, recheck, revocationOf, underApproval } from './holds/recheck.js';
import { afterApproval, byBridge, settle } from './holds/settlements.js';
import { underNeverStore } from './input/not-stored.js';
import { BatchJudge, type JudgeOptions, type Ruled } from './judge-batch.js';
import { byHookGate, byRules, objectionTo, patienceOf } from './judge-call.js';
import { LimitJudge } from './limits/judge-limits.js';
import { recordedRuling } from './records.js';
import type { Session } from './sessions/session.js';

/** A timer may fire a moment before the clock agrees. */
const RETRY_MS = 250;

export interface Review {
  /** Those that ended a hold or took back an allow. */
  readonly verdicts: readonly Verdict[];
  /** False if someone's decision or halt came in between. Nothing may be released before another review. */
  readonly isCurrent: boolean;
}

/**
 * A call's life, for every adapter:
 *
 *     judge: halt? → rules → hook gate → limits → record
 *     review: (hold → decided → judged again → record), and an unsent allow is taken back if it must be
 *     recordOutcome
 *
 * An adapter that keeps its calls in memory follows `judge` with `awaitHolds`. One that can find them again, even
 * after a restart, calls `review` whenever something may have changed. One whose client cannot wait sets the batch's
 * `stopWaiting`, and answers with `holdNotice` for each call that is still held.
 */
export class Governor {
  constructor(
    /** The rules in force, which may change while a call waits. */
    private readonly rules: () => Gatekeeper,
    private readonly options: JudgeOptions = {},
  ) {}

  get gate(): Gatekeeper {
    return this.rules();
  }

  /** Emits the first verdict on each of `calls` as it is recorded. Act on none before the session has committed it. */
  judge(batch: Batch, session: Session, calls = batch.calls): Observable<Ruled> {
    const verdictsOn = (ready: readonly ToolCall[]): Observable<Ruled> =>
      new BatchJudge(this.gate, batch, session, this.options).verdictsOn(ready);
    if (!needAnalysis(calls, this.gate)) return verdictsOn(calls);
    return analysed(calls, this.rules, session).pipe(
      concatMap((ready) =>
        verdictsOn(ready).pipe(map(({ call, ruling }) => ({ call: calls[ready.indexOf(call)]!, ruling }))),
      ),
    );
  }

  /**
   * Has large calls read on another thread, and emits small ones at once. `judge` and `review` do this themselves. Do it
   * just before `preview`, `byRules`, or the outcome of a call that has no verdict, since those cannot wait.
   */
  analyse(calls: readonly ToolCall[], session: Session): Observable<readonly ToolCall[]> {
    return needAnalysis(calls, this.gate) ? analysed(calls, this.rules, session) : of(calls);
  }

  /** What the rules alone would say of each call now. */
  preview(batch: Batch, session: Session): Judgement[] {
    return new BatchJudge(this.gate, batch, session, this.options).preview(batch.calls);
  }

  /** What the rules say of a call that went ahead with no verdict. A halt is left out, as it may have come later. */
  byRules(call: ToolCall, session: Session): Judgement {
    return byRules(withSoundAnalysis(call, this.gate), session.caller, this.gate, session.history, session.now());
  }

  /** Ends the holds that are due, and takes back the allows that must no longer be sent. Emits once. */
  review(batch: Batch, session: Session, holds: Holds, verdicts: Verdict[] = []): Observable<Review> {
    const isApproved = (call: ToolCall): boolean =>
      holds.decisions.size > 0 && holds.decisions.get(session.openVerdict(call)?.hold_id)?.approved === true;
    const due = this.gate.analyse
      ? batch.calls.filter((call) => isApproved(call) || needsRecheck(call, this.gate, session))
      : [];
    if (!needAnalysis(due, this.gate)) return this.#review(batch, session, holds, verdicts);
    // A condition may depend on the time, so no analysis from before the wait will do.
    const afresh = due.map((call) => ({ ...call, analysis: undefined }));
    return analysed(afresh, this.rules, session).pipe(
      map((ready) => batch.calls.map((call) => ready[due.indexOf(call)] ?? call)),
      concatMap((calls) => this.#review({ ...batch, calls }, session, holds, verdicts)),
    );
  }

  #review(given: Batch, session: Session, holds: Holds, verdicts: Verdict[]): Observable<Review> {
    const batch = { ...given, calls: given.calls.map((call) => withoutStaleAnalysis(call, this.gate)) };
    for (const call of batch.calls) {
      const revocation = revocationOf(call, this.gate, session);
      if (!revocation) continue;
      session.append(revocation);
      verdicts.push(revocation);
    }
    const { closures, approvals } = dueHolds(batch, session, holds);
    if (closures.length + approvals.length === 0) return of({ verdicts, isCurrent: true });

    const checked = approvals.map((approval) => this.#judgeAgain(approval, batch, session));
    return forkJoin([...closures.map((closure) => of(closure)), ...checked]).pipe(
      concatMap((all) =>
        session.closeHolds(all).pipe(
          concatMap((closed) => {
            if (!closed) return of({ verdicts, isCurrent: false });
            // One ending can bring on others, as when a denial makes its batch urgent.
            const ended = all.map(({ verdict }) => verdict);
            const open = holds.open.filter((hold) => !ended.some(({ hold_id }) => hold_id === hold.hold_id));
            return this.#review(batch, session, { ...holds, open }, [...verdicts, ...ended]);
          }),
        ),
      ),
    );
  }

  /**
   * Emits each later verdict on a judged batch. Once it completes, all are committed and the allowed calls may run.
   * Even if `stopWaiting` emits at once, an approval that is already there is used.
   */
  awaitHolds(batch: Batch, session: Session): Observable<Verdict> {
    const openHolds = (): Verdict[] =>
      batch.calls.flatMap((call) => session.openVerdict(call) ?? []).filter(({ decision }) => decision === 'hold');
    return defer(() => {
      let interruption: Objection | undefined;
      const waiting = { ...batch, objection: () => interruption ?? batch.objection?.() };
      const expiry = Math.min(...openHolds().map(expiryOf));
      const reviewed: Observable<Review> = session.committed().pipe(
        concatMap(() => {
          const closed = session.closedElsewhere(openHolds());
          return this.review(waiting, session, holdsIn(session, openHolds()), closed);
        }),
        concatMap((review) => (review.verdicts.length > 0 ? session.committed().pipe(map(() => review)) : of(review))),
        concatMap((review) => (review.isCurrent ? of(review) : reviewed.pipe(startWith(review)))),
      );
      if (expiry === Infinity) return reviewed.pipe(mergeMap(({ verdicts }) => verdicts));

      const wakeUps = merge(
        session.changes,
        // A hold must not keep the library's host alive.
        backgroundTimer(expiry - Date.now(), RETRY_MS),
        batch.interrupted?.pipe(tap((objection) => (interruption = objection))) ?? EMPTY,
      );
      // A review that has begun is finished, as it may use up an approval. One that has not is dropped.
      let hasStopped = false;
      return wakeUps.pipe(
        takeUntil(batch.stopWaiting?.pipe(tap(() => (hasStopped = true))) ?? NEVER),
        startWith('start'),
        concatMap(() => (hasStopped && !interruption ? EMPTY : reviewed)),
        takeWhile(() => openHolds().length > 0, true),
        mergeMap(({ verdicts }) => verdicts),
      );
    });
  }

  /** Says how a call ended, for order and count rules. A call with no verdict is recorded, and given back, as `observed`. */
  recordOutcome(given: ToolCall, outcome: Outcome, session: Session): Observed | undefined {
    const call = withSoundAnalysis(given, this.gate);
    // By the rules alone: the hook gate would make the next call wait.
    return session.recordOutcome(underNeverStore(call, this.gate.neverStore), outcome, (earlier) => {
      const judgement = byRules(call, session.caller, this.gate, session.history, outcome.at);
      return new LimitJudge(this.gate, session).ofUnjudged({ call, judgement, earlier }, outcome.at);
    });
  }

  /** An approval lifts a hold, and never a block. */
  #judgeAgain({ hold, decision, call }: Approval, batch: Batch, session: Session): Observable<HoldClosure> {
    const { gate } = this;
    const again = recheck(hold, call, gate, session);
    const soFar = underApproval(again, decision.approved_by ?? [decision.by], gate, session);
    return byHookGate(call, soFar, { gate, caller: session.caller, patience: patienceOf(batch, session) }).pipe(
      concatMap((judgement) =>
        new LimitJudge(gate, session, batch.conversation).admit(
          [{ call, judgement, isApproved: true }],
          ([ruling]) => ruling!,
        ),
      ),
      map((judgement) => {
        const objection = objectionTo(call, batch, session);
        const how = objection
          ? byBridge(objection)
          : afterApproval(decision, recordedRuling(underNeverStore(call, gate.neverStore), judgement));
        return { verdict: settle(hold, how, session.now()), knowing: decision };
      }),
    );
  }
}
