import { defer, filter, map, merge, mergeMap, type Observable } from 'rxjs';
import { callerOf } from '../src/adapters/trueforge/session/batch.js';
import type { Claims } from '../src/adapters/trueforge/session/claims.js';
import type { Caller } from '../src/core/call.js';
import type { ApprovalService } from '../src/core/holds/approval-service.js';
import { haltOn, openHold } from '../src/core/holds/controls.js';
import type { JournalEvent, Verdict } from '../src/journal/events.js';

/** The proxy ends its own holds. */
const callersOf = (holds: readonly (Verdict | undefined)[]): Caller[] =>
  holds.flatMap((hold) =>
    hold && hold.source !== 'proxy' ? callerOf('watcher', { ...hold, id: hold.session_id }) : [],
  );

/**
 * Emits a session that must be read for a reason that TrueForge cannot show: it had a hold when the daemon started,
 * someone has decided on its hold, a halt on it has begun or ended while it was among `withCalls`, or a gateway has
 * let go of it.
 */
export function wakeUps(approvals: ApprovalService, claims: Claims, withCalls: () => Caller[]): Observable<Caller> {
  const holding = (): Caller[] => callersOf(Object.values(approvals.controls.holds).map(({ verdict }) => verdict));
  const wokenBy = (event: JournalEvent): Caller[] => {
    if (event.event === 'hold_decision') return callersOf([openHold(approvals.controls, event.hold_id)?.verdict]);
    if (event.event === 'loss_found') return [...holding(), ...withCalls()];
    if (event.event !== 'halt' && event.event !== 'unhalt') return [];
    return [...holding(), ...withCalls()].filter((caller) => haltOn({ halts: [event] }, caller));
  };
  const released = claims.news.pipe(
    filter(({ event }) => event === 'release'),
    map((release) => callerOf('watcher', { ...release, id: release.session_id })),
  );
  return merge(approvals.news.pipe(mergeMap(wokenBy)), released, defer(holding));
}
