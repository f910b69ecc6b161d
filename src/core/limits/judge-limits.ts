import { concatMap, defer, from, map, type Observable, of, toArray } from 'rxjs';
import type { Charge, Ruling } from '../../journal/events.js';
import type { Judgement } from '../../policy/judgement.js';
import type { Claim } from '../../policy/policy.js';
import { inSlices } from '../../util/slices.js';
import { readyToCount } from '../analysis/large-calls.js';
import { type Batch, placeOf, type ToolCall } from '../call.js';
import type { Gatekeeper } from '../gatekeeper.js';
import { proposalsOf } from '../judge-call.js';
import type { EarlierVerdict } from '../pairing/recent-verdicts.js';
import type { Repeats } from '../sessions/repeats.js';
import { scopeOf } from '../sessions/session-log.js';
import type { Session } from '../sessions/session.js';
import { earlierIds, ledgerId, type LimitLedger } from './ledger.js';
import { type CheckedCall, LimitCheck } from './limit-check.js';

/** A call that the rules and the hook gate have had their say on. */
export interface Candidate {
  readonly call: ToolCall;
  readonly judgement: Judgement;
  readonly earlier?: EarlierVerdict | undefined;
  readonly isApproved?: boolean;
}

/** Puts one session's calls to the limits, which have the last word before a verdict is recorded. */
export class LimitJudge {
  #sessionClaims: readonly Claim[] = [];

  constructor(
    private readonly gate: Gatekeeper,
    private readonly session: Session,
    private readonly conversation?: Batch['conversation'],
  ) {}

  /**
   * Emits what `record` makes of the rulings. It must record them at once. Only calls that a limit counts wait for the
   * lock, and with `repeats` those that may make, join or end a repeatable hold.
   */
  admit<T>(candidates: readonly Candidate[], record: (rulings: Ruling[]) => T, repeats?: Repeats): Observable<T> {
    return defer(() => {
      const now = this.session.now();
      const claims = candidates.map(({ call, judgement }) =>
        judgement.decision === 'deny' ? [] : this.#claimsOf(call, now),
      );
      const calls = candidates.map(({ call }) => call);
      if (claims.every((each) => each.length === 0)) {
        const uncounted = (): T => record(candidates.map(({ judgement }) => judgement));
        return repeats?.exclusively(calls, uncounted) ?? of(uncounted());
      }
      const counted = (ledger?: LimitLedger): T => {
        const check = this.#checkOn(ledger, this.session.now());
        const admit = (candidate: Candidate, at: number): Ruling =>
          this.#presented(check.admit(this.#checked(candidate, claims[at]!), candidate.judgement));
        return record(candidates.map(admit));
      };
      const locked = (): Observable<T> =>
        repeats?.exclusively(calls, counted, this.session.limits) ?? this.session.withLimits(counted);
      // Read first, so that the lock is not held for it.
      return this.conversation && claims.flat().some(({ per }) => per === undefined)
        ? this.#readConversation(this.conversation()).pipe(concatMap(locked))
        : locked();
    });
  }

  /** A call that ran unasked counts whether or not it fits. `judged` says which, as far as this process knows. */
  ofUnjudged(candidate: Candidate, at: number): { judged: Judgement; charges?: readonly Charge[] } {
    const claims = this.#claimsOf(candidate.call, at);
    const { limits } = this.session;
    if (claims.length === 0 || !limits) return { judged: candidate.judgement };
    const check = this.#checkOn(limits.ledger, at);
    const { charges, ...judged }: Ruling = limits.ledger
      ? check.admit({ claims, ids: this.#idsOf(candidate) }, candidate.judgement)
      : candidate.judgement;
    return { judged, charges: check.chargesOf(claims) };
  }

  #presented(ruling: Ruling): Ruling {
    return this.gate.opaque && ruling.code === 'SOP_RULE' ? { ...ruling, opaque: true } : ruling;
  }

  #checkOn(ledger: LimitLedger | undefined, now: number): LimitCheck {
    const { caller, limits } = this.session;
    const sessionClaims = this.conversation && (() => this.#sessionClaims);
    return new LimitCheck({
      ledger,
      key: limits?.key,
      session: scopeOf(caller) + caller.sessionId,
      now,
      sessionClaims,
    });
  }

  #checked(candidate: Candidate, claims: readonly Claim[]): CheckedCall {
    return claims.length === 0 ? { claims } : { claims, ids: this.#idsOf(candidate), hasWaited: candidate.isApproved };
  }

  #idsOf({ call, earlier, isApproved }: Candidate): string[] {
    const place = placeOf(call, this.session.caller);
    const first = this.session.repeats?.holdOf(call)?.repeat_of;
    if (first) return [ledgerId({ ...place, ...first })];
    return isApproved ? [ledgerId(place)] : earlierIds(place, earlier);
  }

  /** Under any of its names. */
  #claimsOf(call: ToolCall, now: number): Claim[] {
    const { claimsOf } = this.gate;
    return claimsOf ? proposalsOf(call, this.session.caller, now).flatMap(claimsOf) : [];
  }

  #readConversation(calls: readonly ToolCall[]): Observable<unknown> {
    const { gate, session } = this;
    return from(calls).pipe(
      inSlices((call) => readyToCount(call, gate, session)),
      concatMap((call) => new Map(this.#claimsOf(call, session.now()).map((claim) => [claim.limit, claim])).values()),
      toArray(),
      map((claims) => (this.#sessionClaims = claims)),
    );
  }
}
