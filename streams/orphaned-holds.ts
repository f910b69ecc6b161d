import { exhaustMap, filter, interval, type Observable } from 'rxjs';
import type { ApprovalService } from '../src/core/holds/approval-service.js';
import { type Controls, expiryOf } from '../src/core/holds/controls.js';
import { decidedAt, TAKE_UP_MS } from '../src/core/holds/outcome.js';
import { byBridge, NOT_RELEASED, refusalOf, settle } from '../src/core/holds/settlements.js';
import type { Verdict } from '../src/journal/events.js';

/** A proxy that is alive has ended its hold by this long after the timeout. */
const ORPHANED_AFTER_MS = 3000;
const SWEEP_MS = 1000;

function orphansIn(controls: Controls, now: number): Verdict[] {
  return Object.values(controls.holds)
    .filter((hold) => hold.verdict.source === 'proxy')
    .filter((hold) => now > expiryOf(hold.verdict) + ORPHANED_AFTER_MS || now > decidedAt(controls, hold) + TAKE_UP_MS)
    .map(({ verdict, decision }) =>
      settle(verdict, refusalOf(verdict, { decision, now }) ?? byBridge(NOT_RELEASED), now),
    );
}

/** Ends the holds of proxies that have died. The daemon's own holds outlive it, and are left for it. */
export const endOrphanedHolds = (approvals: ApprovalService): Observable<unknown> =>
  interval(SWEEP_MS).pipe(
    filter(() => orphansIn(approvals.controls, Date.now()).length > 0),
    exhaustMap(() => approvals.transact(orphansIn).catch(() => undefined)),
  );
