import { concatMap, defer, mergeAll, type Observable, type ObservableInput, of, tap, toArray } from 'rxjs';
import { approvalPauses } from '../operators/approval-pauses.js';
import { guardPauses } from '../operators/guard-pauses.js';
import { judge } from '../operators/judge.js';
import { resolveCalls } from '../operators/resolve-calls.js';
import { resume, type Resumption } from '../operators/resume.js';
import { settleHolds } from '../operators/settle-holds.js';
import type { Reading } from '../src/adapters/trueforge/api/session-reader.js';
import type { PauseGuard } from '../src/adapters/trueforge/session/pause-guard.js';
import type { RemoteOptions, RemoteSession } from '../src/adapters/trueforge/session/remote-session.js';
import type { Caller } from '../src/core/call.js';
import type { Governor } from '../src/core/governor.js';
import { holdsIn } from '../src/core/holds/due.js';
import { JournalSession, type Shared } from '../src/core/sessions/journal-session.js';
import type { SessionLog } from '../src/core/sessions/session-log.js';
import { openHolds } from '../src/core/sessions/session-state.js';
import type { DaemonMeter } from '../src/integrations/telemetry/daemon-meter.js';

/** What is kept of a session between passes. All of it can be rebuilt from TrueForge and the journal. */
export interface KnownSession {
  readonly remote: RemoteSession;
  readonly log: SessionLog;
  readonly guard: PauseGuard;
}

export interface ReconcileOptions extends RemoteOptions, Required<Omit<Shared, 'now'>> {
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
  const { governor, approvals, proxied, meter, limitPasses } = options;
  const session = new JournalSession(caller, log, options);
  const { decisions } = holdsIn(session, openHolds(log.state));
  // An approval rests on the call as TrueForge has it now, and not as it was remembered.
  if ([...decisions.values()].some(({ approved }) => approved)) remote.forget();

  const govern = (reading: Reading): Observable<Resumption> => {
    remote.accept(reading);
    return of(reading.events).pipe(
      approvalPauses(remote.transcript),
      resolveCalls(),
      guardPauses(guard, session),
      judge(governor, session),
      settleHolds(governor, session, remote, decisions),
      resume(session, remote),
    );
  };
  // The proxy records its verdict before TrueForge gets the call, so catching up after the read is sure to find it.
  const caughtUp = (reading: Reading): ObservableInput<Reading> =>
    proxied.inUse && reading.events.length > 0 ? approvals.catchUp().then(() => reading) : of(reading);
  const secondAnswers = (isBusy: boolean): Observable<unknown> =>
    defer(() => remote.secondAnswers(log.state, isBusy)).pipe(mergeAll(), resolveCalls(), judge(governor, session));

  return remote.read().pipe(
    concatMap(caughtUp),
    concatMap(govern),
    limitPasses,
    tap((resumption) => {
      if (resumption.outcome === 'unknown') meter.inDoubt();
      else if (resumption.outcome === 'accepted' && resumption.waitedMs !== undefined)
        meter.pauseWaited(resumption.waitedMs);
    }),
    toArray(),
    // The client's next message may take the session over at any moment, and results must be recorded by then.
    tap(() => log.writeDeferred()),
    concatMap((resumptions) =>
      secondAnswers(resumptions.length > 0).pipe(
        toArray(),
        concatMap(() => log.committed().then(() => resumptions)),
      ),
    ),
  );
}
