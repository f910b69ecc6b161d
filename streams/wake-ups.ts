import { defer, merge, mergeMap, type Observable } from 'rxjs';
import { callerOf } from '../src/adapters/trueforge/session/batch.js';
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
 * someone has decided on its hold, or a halt on it has begun or ended while it was among `withCalls`.
 */
export function wakeUps(approvals: ApprovalService, withCalls: () => Caller[]): Observable<Caller> {
  const holding = (): Caller[] => callersOf(Object.values(approvals.controls.holds).map(({ verdict }) => verdict));
  const wokenBy = (event: JournalEvent): Caller[] => {
    if (event.event === 'hold_decision') return callersOf([openHold(approvals.controls, event.hold_id)?.verdict]);
    if (event.event !== 'halt' && event.event !== 'unhalt') return [];
    return [...holding(), ...withCalls()].filter((caller) => haltOn({ halts: [event] }, caller));
  };
  return merge(approvals.news.pipe(mergeMap(wokenBy)), defer(holding));
}
