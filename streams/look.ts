import {
  concatMap,
  defaultIfEmpty,
  defer,
  EMPTY,
  filter,
  map,
  type Observable,
  of,
  takeUntil,
  tap,
  throwIfEmpty,
  timeout,
  toArray,
} from 'rxjs';
import { approvalPauses } from '../operators/approval-pauses.js';
import { judge } from '../operators/judge.js';
import { record } from '../operators/record.js';
import { resolveCalls } from '../operators/resolve-calls.js';
import { resume, type Resumption } from '../operators/resume.js';
import type { Gatekeeper } from '../src/gate/gatekeeper.js';
import type { Parcel } from '../src/session/delivery.js';
import type { Ledger } from '../src/session/ledger.js';
import { SILENCE_MS } from '../src/session/pace.js';
import type { Context } from '../src/session/records.js';
import type { TrueForge } from '../src/trueforge/client.js';
import type { ToolCall } from '../src/trueforge/resolve.js';
import type { Reading, SessionReader } from '../src/trueforge/session-reader.js';
import type { Pause } from '../src/trueforge/steps.js';

/** What is kept of a session between looks. All of it can be rebuilt from TrueForge and the journal. */
export interface SessionMemory {
  readonly reader: SessionReader;
  readonly ledger: Ledger;
  /** No answer with an unknown outcome was sent after this. */
  doubtSince: number;
  /** When a look last found new events. */
  newsAt: number;
}

export interface LookOptions {
  readonly trueforge: TrueForge;
  readonly gate: () => Gatekeeper;
  readonly limitLooks: <T>(look: Observable<T>) => Observable<T>;
  /** Emits when the daemon starts to shut down, and to anyone who subscribes after that. */
  readonly stopping: Observable<unknown>;
  readonly startedAt: number;
  readonly settleMs: number;
  readonly holdTimeoutMs: number;
}

/** Emits once the answer is accepted, and completes once it is worth looking again. */
function send(
  sessionId: string,
  pause: Pause<ToolCall>,
  { items }: Parcel,
  options: LookOptions,
): Observable<string | undefined> {
  const { trueforge, stopping } = options;
  if (pause.contract === 'same-turn') {
    return defer(() => trueforge.answerInTurn(sessionId, pause.turnId, items)).pipe(map(() => undefined));
  }
  // The reply streams the new turn, which saves subscribing to it and, on a hosted server, up to a second.
  return defer(() => trueforge.answerWithTurn(sessionId, pause.turnId, items)).pipe(
    concatMap((frames) =>
      frames.pipe(
        timeout({ each: SILENCE_MS, with: () => EMPTY }),
        // A proxy's sign-in page comes with a 200 too.
        throwIfEmpty(() => new Error('The reply showed no new turn.')),
        takeUntil(stopping),
        filter((_frame, index) => index === 0),
        map((created) => created.turn_id),
        defaultIfEmpty(undefined),
      ),
    ),
  );
}

/**
 * One look at a session: read what TrueForge has stored, journal what happened, judge what waits, and answer what can
 * be. Start-up, a live pause, a lost event and a retry all take this one path. It emits once all of it is on disk.
 */
export function look(
  { sessionId, agent }: Pick<Context, 'sessionId' | 'agent'>,
  memory: SessionMemory,
  options: LookOptions,
): Observable<Resumption[]> {
  const { reader, ledger } = memory;
  const { gate, limitLooks, startedAt, settleMs, holdTimeoutMs } = options;
  const context = (): Context => ({ sessionId, agent, state: ledger.state, now: Date.now() });
  const read = defer(() => reader.look());
  const committed = (): Observable<unknown> => defer(() => ledger.committed());

  const govern = (reading: Reading): Observable<Resumption> => {
    reader.accept(reading);
    if (reading.events.length > 0) memory.newsAt = reading.readAt;
    return of(reading.events).pipe(
      approvalPauses(reader.transcript),
      resolveCalls(),
      judge({ gate: gate(), context, live: { holdTimeoutMs } }),
      record(ledger),
      resume({
        context,
        committed,
        timing: () => ({ readAt: reading.readAt, doubtSince: memory.doubtSince, startedAt, settleMs }),
        record: (event) => ledger.record(event),
        lookAgain: () => read,
        send: (pause, parcel) => send(sessionId, pause, parcel, options),
      }),
      tap(({ outcome }) => {
        if (outcome === 'unknown') memory.doubtSince = Date.now();
      }),
    );
  };

  return read.pipe(
    concatMap(govern),
    limitLooks,
    toArray(),
    concatMap((resumptions) => committed().pipe(map(() => resumptions))),
  );
}
