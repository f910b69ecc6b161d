import { concatMap, from, ignoreElements, lastValueFrom, type Observable, of, tap, toArray } from 'rxjs';
import { approvalPauses } from '../operators/approval-pauses.js';
import { guardPauses } from '../operators/guard-pauses.js';
import { judge } from '../operators/judge.js';
import { resolveCalls } from '../operators/resolve-calls.js';
import { resume, type Resumption } from '../operators/resume.js';
import { settleHolds } from '../operators/settle-holds.js';
import type { Reading } from '../src/adapters/trueforge/api/session-reader.js';
import type { PauseGuard } from '../src/adapters/trueforge/session/pause-guard.js';
import type { RemoteOptions, RemoteSession } from '../src/adapters/trueforge/session/remote-session.js';
import type { SessionUpdate, StoredCall } from '../src/adapters/trueforge/transcript/updates.js';
import type { Caller } from '../src/core/call.js';
import type { Governor } from '../src/core/governor.js';
import { holdsIn } from '../src/core/holds/due.js';
import { JournalSession, type Shared } from '../src/core/sessions/journal-session.js';
import type { SessionLog } from '../src/core/sessions/session-log.js';
import { openHolds } from '../src/core/sessions/session-state.js';
import type { DaemonMeter } from '../src/integrations/telemetry/daemon-meter.js';
import { inSlices } from '../src/util/slices.js';

/** These come just before a verdict. A commit of their own, while the hook gate is asked, would hold up the answer. */
export const DEFERRABLE = ['paused', 'usage', 'finished'] as const;

/** What is kept of a session between passes. All of it can be rebuilt from TrueForge and the journal. */
export interface KnownSession {
  readonly remote: RemoteSession;
  readonly log: SessionLog;
  readonly guard: PauseGuard;
}

export interface ReconcileOptions extends RemoteOptions, Required<Omit<Shared, 'now' | 'localTime'>> {
  readonly governor: Governor;
  readonly meter: DaemonMeter;
  readonly limitPasses: <T>(pass: Observable<T>) => Observable<T>;
}

/**
 * One pass over a session: read what TrueForge has stored, journal what happened, judge what waits, and answer what can
 * be. Start-up, a live pause, a person's decision and a retry all take this one path. It emits once all is on disk.
 */
export function reconcileSession(
  caller: Caller,
  { remote, log, guard }: KnownSession,
  options: ReconcileOptions,
): Observable<Resumption[]> {
  const session = new JournalSession(caller, log, { ...options, localTime: options.trueforge.localTime });
  const { governor, approvals, recentVerdicts, meter, limitPasses } = options;
  const { decisions } = holdsIn(session, openHolds(log.state));
  // An approval rests on the call as TrueForge has it now, and not as it was remembered.
  if ([...decisions.values()].some(({ approved }) => approved)) remote.forget();

  const backlog = inSlices(
    (update: SessionUpdate<StoredCall>) => of(update).pipe(resolveCalls(), judge(governor, session), ignoreElements()),
    () => log.committed(),
  );
  const govern = (reading: Reading): Observable<Resumption> => {
    remote.accept(reading);
    return of(reading.events).pipe(
      approvalPauses(remote.transcript, { backlog }),
      resolveCalls(),
      guardPauses(guard, session),
      judge(governor, session),
      settleHolds(governor, session, remote, decisions),
      resume(session, remote),
    );
  };
  // The proxy and the MCP gateway record a verdict before TrueForge hears of it, so catching up after the read finds it.
  const caughtUp = (reading: Reading): Observable<Resumption> =>
    (recentVerdicts.proxy ?? recentVerdicts.mcp) && reading.events.length > 0
      ? from(approvals.catchUp()).pipe(concatMap(() => govern(reading)))
      : govern(reading);

  const counted = (resumption: Resumption): void => {
    if (resumption.outcome === 'unknown') meter.inDoubt();
    else if (resumption.outcome === 'accepted' && resumption.waitedMs !== undefined)
      meter.pauseWaited(resumption.waitedMs);
  };
  const finish = async (resumptions: Resumption[]): Promise<Resumption[]> => {
    // The client's next message may take the session over at any moment, and results must be recorded by then.
    log.writeDeferred();
    const updates = await remote.secondAnswers(log.state, resumptions.length > 0);
    if (updates.length > 0)
      await lastValueFrom(from(updates).pipe(resolveCalls(), judge(governor, session), toArray()));
    await log.committed();
    return resumptions;
  };

  return remote.read().pipe(
    concatMap(caughtUp),
    limitPasses,
    // After a failure the log may be loaded again, and nothing must arrive behind that.
    tap({ next: counted, error: () => log.writeDeferred() }),
    toArray(),
    concatMap(finish),
  );
}
