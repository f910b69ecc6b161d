import {
  concatMap,
  defer,
  EMPTY,
  exhaustMap,
  filter,
  finalize,
  interval,
  map,
  merge,
  type Observable,
  of,
  take,
  takeUntil,
  tap,
  timer,
} from 'rxjs';
import { closedHold, expiryOf, haltOnHold, openHold } from '../src/core/holds/controls.js';
import type { ApprovalService, LiveApprovalService } from '../src/core/holds/approval-service.js';
import {
  abandoned,
  afterApproval,
  expired,
  refusalOf,
  settle,
  type Settlement,
} from '../src/core/holds/settlements.js';
import type { Judgement } from '../src/policy/judgement.js';
import type { Verdict } from '../src/journal/events.js';

/** A timer may fire a moment before the clock agrees. */
const RETRY_MS = 250;
/** A proxy that is alive has ended its hold by this long after the timeout. */
const ORPHANED_AFTER_MS = 3000;
const ORPHAN_SWEEP_MS = 1000;

const CLIENT_LEFT = abandoned('The request ended before this call was released.');
const PROXY_GONE = abandoned('The proxy that held this call stopped before it could release it.');

export interface Holding {
  readonly approvals: LiveApprovalService;
  /** Judges the call afresh, once a person has approved it. Only a denial stops it then. */
  readonly judgeAgain: () => Observable<Judgement>;
}

/** Emits the verdict that has ended the hold, or nothing if it is still open. */
function tryToEnd(hold: Verdict, { approvals, judgeAgain }: Holding): Observable<Verdict> {
  const { controls } = approvals;
  const open = openHold(controls, hold.hold_id);
  if (!open) {
    const { code, reason = '' } = closedHold(controls, hold.hold_id) ?? PROXY_GONE;
    return of(settle(hold, { ...PROXY_GONE, code, reason }, Date.now()));
  }
  const { decision } = open;
  const refusal = refusalOf(hold, { decision, halt: haltOnHold(controls, hold), now: Date.now() });
  const isHalted = approvals.news.pipe(filter(() => haltOnHold(approvals.controls, hold) !== undefined));
  const approval = (): Observable<Settlement> =>
    decision
      ? judgeAgain().pipe(
          takeUntil(isHalted),
          map((again) => afterApproval(decision, again)),
        )
      : EMPTY;
  return (refusal ? of(refusal) : approval()).pipe(
    map((how) => settle(hold, how, Date.now())),
    concatMap(async (verdict) => ((await approvals.end([{ verdict, knowing: decision }])) ? verdict : undefined)),
    filter((verdict) => verdict !== undefined),
  );
}

/**
 * Waits out a hold that is already in the journal, with its `hold_id` and `expires_at`, for a caller that keeps the
 * call in memory. It emits the verdict that ends the hold, once that is on disk too, and fails only if the journal
 * does. Unsubscribing before then abandons the hold.
 */
export function settlementOf(hold: Verdict, holding: Holding): Observable<Verdict> {
  const { approvals } = holding;
  const abandon = (): Promise<unknown> =>
    approvals.transact((controls, now) => (openHold(controls, hold.hold_id) ? [settle(hold, CLIENT_LEFT, now)] : []));

  return defer(() => {
    let isOver = false;
    const news = approvals.news.pipe(filter((event) => !('hold_id' in event) || event.hold_id === hold.hold_id));
    return merge(news, timer(new Date(expiryOf(hold)), RETRY_MS), of('start')).pipe(
      concatMap(() => defer(() => approvals.awaitOwnWrites()).pipe(concatMap(() => tryToEnd(hold, holding)))),
      tap(() => (isOver = true)),
      take(1),
      // If this cannot be written, the hold is ended as an orphan.
      finalize(() => isOver || void abandon().catch(() => undefined)),
    );
  });
}

/** Ends the holds of proxies that have died. The daemon's own holds outlive it, and are left for it. */
export function endOrphanedHolds(approvals: ApprovalService): Observable<unknown> {
  const endings = ({ holds }: ApprovalService['controls'], now: number): Verdict[] =>
    Object.values(holds)
      .filter(({ verdict }) => verdict.trace_id !== undefined && now > expiryOf(verdict) + ORPHANED_AFTER_MS)
      .map(({ verdict, decision }) =>
        settle(verdict, decision ? (refusalOf(verdict, { decision, now }) ?? PROXY_GONE) : expired(verdict), now),
      );
  return interval(ORPHAN_SWEEP_MS).pipe(
    filter(() => endings(approvals.controls, Date.now()).length > 0),
    exhaustMap(() => approvals.transact(endings).catch(() => undefined)),
  );
}
