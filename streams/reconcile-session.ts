import { concatMap, defer, map, type Observable, of, tap, toArray } from 'rxjs';
import { approvalPauses } from '../operators/approval-pauses.js';
import { judge } from '../operators/judge.js';
import { record } from '../operators/record.js';
import { resolveCalls } from '../operators/resolve-calls.js';
import { resume, type Resumption } from '../operators/resume.js';
import { settleHolds } from '../operators/settle-holds.js';
import { decisionsOn, haltOn, openHold } from '../src/core/holds/controls.js';
import type { HoldClosure, LiveApprovalService } from '../src/core/holds/approval-service.js';
import type { Gatekeeper } from '../src/core/gatekeeper.js';
import type { Halt } from '../src/journal/control-events.js';
import type { JournalEvent } from '../src/journal/events.js';
import type { DaemonMeter } from '../src/integrations/telemetry/daemon-meter.js';
import { type Timing, waitingSince } from '../src/adapters/trueforge/session/delivery.js';
import { openHolds, settle, SETTLEMENTS } from '../src/adapters/trueforge/session/holds.js';
import type { SessionLog } from '../src/core/session-log.js';
import { type Proxied, takeProxyVerdict } from '../src/core/pairing.js';
import type { Context, Owner } from '../src/core/records.js';
import type { TrueForge } from '../src/adapters/trueforge/api/client.js';
import { type Reading, SessionReader } from '../src/adapters/trueforge/api/session-reader.js';
import { sendAnswer } from './send-answer.js';

/** What is kept of a session between looks. All of it can be rebuilt from TrueForge and the journal. */
export interface SessionMemory {
  reader: SessionReader;
  readonly ledger: SessionLog;
  /** No answer with an unknown outcome was sent after this. */
  doubtSince: number;
  /** When a look last found new events. */
  newsAt: number;
}

export interface ReconcileOptions {
  readonly trueforge: TrueForge;
  readonly gate: () => Gatekeeper;
  readonly approvals: LiveApprovalService;
  readonly proxied: Proxied;
  readonly meter: DaemonMeter;
  /** Throws if this process may no longer answer. */
  readonly assertLeading: () => void;
  readonly limitLooks: <T>(look: Observable<T>) => Observable<T>;
  /** Emits when the daemon starts to shut down, and to anyone who subscribes after that. */
  readonly stopping: Observable<unknown>;
  readonly startedAt: number;
  readonly settleMs: number;
  readonly holdTimeoutMs: number;
}

/** A view that lags may be why an ending failed. If it has no such hold even when level, the ledger is what lags. */
async function endHolds(
  endings: readonly HoldClosure[],
  ledger: SessionLog,
  approvals: LiveApprovalService,
): Promise<boolean> {
  await ledger.committed();
  if (await approvals.end(endings)) {
    for (const { verdict } of endings) ledger.adopt(verdict);
    return true;
  }
  await approvals.catchUp();
  if (endings.every(({ verdict }) => openHold(approvals.controls, verdict.hold_id))) return false;
  throw new Error('Another process has settled a hold of this session.');
}

/**
 * One look at a session: read what TrueForge has stored, journal what happened, judge what waits, and answer what can
 * be. Start-up, a live pause, a person's decision and a retry all take this one path. It emits once all is on disk.
 */
export function reconcileSession(
  owner: Owner,
  memory: SessionMemory,
  options: ReconcileOptions,
): Observable<Resumption[]> {
  const { trueforge, approvals, proxied, meter, limitLooks, assertLeading, startedAt, settleMs, holdTimeoutMs } =
    options;
  const { ledger } = memory;
  const decisions = decisionsOn(openHolds(ledger.state), approvals.controls);
  // An approval rests on the call as TrueForge has it now, and not as it was remembered.
  if ([...decisions.values()].some(({ approved }) => approved)) {
    memory.reader = new SessionReader(trueforge, owner.sessionId);
  }
  const { reader } = memory;

  const context = (): Context => ({ state: ledger.state, now: Date.now(), ...owner });
  const halt = (): Halt | undefined => haltOn(approvals.controls, owner);
  const enter = (event: JournalEvent): void => ledger.record(event);
  const read = defer(() => reader.read());
  const committed = (): Observable<unknown> => defer(() => ledger.committed().then(() => approvals.awaitOwnWrites()));

  const govern = (reading: Reading): Observable<Resumption> => {
    reader.accept(reading);
    if (reading.events.length > 0) memory.newsAt = reading.readAt;
    else if (reader.transcript.turn.id === '') {
      for (const hold of openHolds(ledger.state)) enter(settle(hold, SETTLEMENTS.deleted, Date.now()));
    }
    const timing = (): Timing => ({ readAt: reading.readAt, doubtSince: memory.doubtSince, startedAt, settleMs });

    return of(reading.events).pipe(
      approvalPauses(reader.transcript),
      resolveCalls(),
      judge({
        gate: options.gate(),
        context,
        live: {
          holdTimeoutMs,
          halt,
          decisionOn: ({ hold_id }) => openHold(approvals.controls, hold_id)?.decision,
          takeTwin: (call) => takeProxyVerdict(proxied, call),
          gateTook: (ms) => meter.gateTook(ms),
        },
      }),
      record(ledger),
      settleHolds({
        gate: options.gate,
        context,
        timing,
        standing: () => ({ decisions, halt: halt(), turnIsOver: reader.transcript.turn.status === 'over' }),
        record: enter,
        end: (endings) => defer(() => endHolds(endings, ledger, approvals)),
      }),
      resume({
        context,
        committed,
        timing,
        record: enter,
        lookAgain: () => read,
        isHalted: () => halt() !== undefined,
        assertLeading,
        send: (pause, batch) =>
          sendAnswer(owner.sessionId, pause, batch, options).pipe(
            tap(() => {
              const since = waitingSince(pause, batch, ledger.state);
              if (since) meter.pauseWaited(Date.now() - since);
            }),
          ),
      }),
      tap(({ outcome }) => {
        if (outcome !== 'unknown') return;
        memory.doubtSince = Date.now();
        meter.inDoubt();
      }),
    );
  };

  // The proxy records its verdict before TrueForge gets the call, so catching up after the read is sure to find it.
  const withTwins = (reading: Reading): Observable<Resumption> =>
    proxied.inUse && reading.events.length > 0
      ? defer(() => approvals.catchUp()).pipe(concatMap(() => govern(reading)))
      : govern(reading);

  return read.pipe(
    concatMap(withTwins),
    limitLooks,
    toArray(),
    concatMap((resumptions) => defer(() => ledger.committed()).pipe(map(() => resumptions))),
  );
}
