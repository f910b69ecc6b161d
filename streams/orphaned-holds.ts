import { exhaustMap, filter, interval, type Observable } from 'rxjs';
import { STALE_AFTER_MS } from '../src/adapters/trueforge/session/pace.js';
import type { ApprovalService } from '../src/core/holds/approval-service.js';
import { type Controls, expiryOf, haltOnHold, type OpenHold } from '../src/core/holds/controls.js';
import { decidedAt, TAKE_UP_MS } from '../src/core/holds/outcome.js';
import {
  abandoned,
  byBridge,
  NOT_RELEASED,
  refusalOf,
  settle,
  type Settlement,
} from '../src/core/holds/settlements.js';
import type { Verdict } from '../src/journal/events.js';

/** Version 0.1.0's proxy made holds that end with their request. If it is alive, it has ended its hold by this long after the timeout. */
const ORPHANED_AFTER_MS = 3000;
/** Longer than the watcher and the gateway take to come back to a session that waits. */
const UNATTENDED_AFTER_MS = 60_000;
/** A request that waits has carried out a denial by then. */
const UNHEARD_AFTER_MS = 1000;
const SWEEP_MS = 1000;

/** Under OIDC only its owner's next request can go on with a gateway's hold, and the owner may never come back. */
const OWNER_GONE = abandoned('Nobody came back to this chat for a day, so the call did not run.');

function endingOf(hold: OpenHold, controls: Controls, now: number): Settlement | undefined {
  const { verdict, decision } = hold;
  if (verdict.repeatable) {
    const isFresh = decision?.approved === false && now < Date.parse(decision.at) + UNHEARD_AFTER_MS;
    return isFresh ? undefined : refusalOf(verdict, { decision, halt: haltOnHold(controls, verdict), now });
  }
  const lateMs = now - expiryOf(verdict);
  const refusal = refusalOf(verdict, { decision, now });
  if (verdict.source === 'gateway') {
    if (refusal) return lateMs > UNATTENDED_AFTER_MS ? refusal : undefined;
    return lateMs > STALE_AFTER_MS ? byBridge(OWNER_GONE) : undefined;
  }
  const isOrphan =
    verdict.source === 'proxy' && (lateMs > ORPHANED_AFTER_MS || now > decidedAt(controls, hold) + TAKE_UP_MS);
  return isOrphan ? (refusal ?? byBridge(NOT_RELEASED)) : undefined;
}

/** The verdicts that end them. A process that runs no `endOrphanedHolds` passes this to `ApprovalService.transact`. */
export const orphansIn = (controls: Controls, now: number): Verdict[] =>
  Object.values(controls.holds).flatMap((hold) => {
    const how = endingOf(hold, controls, now);
    return how ? { ...settle(hold.verdict, how, now), ...(hold.verdict.repeatable && { unattended: true }) } : [];
  });

/** Ends the holds that nobody else is left to end. The watcher's own outlive it, and are left for it. */
export const endOrphanedHolds = (approvals: ApprovalService): Observable<unknown> =>
  interval(SWEEP_MS).pipe(
    filter(() => orphansIn(approvals.controls, Date.now()).length > 0),
    exhaustMap(() => approvals.transact(orphansIn).catch(() => undefined)),
  );
