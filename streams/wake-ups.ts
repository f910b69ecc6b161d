import { defer, merge, mergeMap, type Observable } from 'rxjs';
import { haltOn, openHold } from '../src/core/holds/controls.js';
import type { LiveApprovalService } from '../src/core/holds/approval-service.js';
import type { JournalEvent, Verdict } from '../src/journal/events.js';
import type { Owner } from '../src/core/records.js';

/** The proxy ends its own holds. */
const ownersOf = (holds: readonly (Verdict | undefined)[]): Owner[] =>
  holds.flatMap((hold) =>
    hold && hold.trace_id === undefined ? { sessionId: hold.session_id, agent: hold.agent, member: hold.member } : [],
  );

/**
 * Emits a session that needs a look for a reason that TrueForge cannot show: it had a hold when the daemon started,
 * someone has decided on its hold, or a halt on it has begun or ended while it was among `withCalls`.
 */
export function wakeUps(approvals: LiveApprovalService, withCalls: () => Owner[]): Observable<Owner> {
  const holding = (): Owner[] => ownersOf(Object.values(approvals.controls.holds).map(({ verdict }) => verdict));
  const wokenBy = (event: JournalEvent): Owner[] => {
    if (event.event === 'hold_decision') return ownersOf([openHold(approvals.controls, event.hold_id)?.verdict]);
    if (event.event !== 'halt' && event.event !== 'unhalt') return [];
    return [...holding(), ...withCalls()].filter((owner) => haltOn({ halts: [event] }, owner));
  };
  return merge(approvals.news.pipe(mergeMap(wokenBy)), defer(holding));
}
