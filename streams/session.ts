import type { LRUCache } from 'lru-cache';
import type { Logger } from 'pino';
import {
  catchError,
  concatMap,
  defer,
  distinctUntilChanged,
  EMPTY,
  filter,
  finalize,
  map,
  merge,
  type Observable,
  of,
  Subject,
  switchMap,
  takeUntil,
  tap,
} from 'rxjs';
import { reconcile } from '../operators/reconcile.js';
import type { Resumption } from '../operators/resume.js';
import { backoffMs } from '../operators/retry-with-backoff.js';
import { failureOf, isRefusal, TrueForgeError } from '../src/adapters/trueforge/api/http.js';
import { contractOf } from '../src/adapters/trueforge/contracts/index.js';
import { callerOf } from '../src/adapters/trueforge/session/batch.js';
import type { Claims } from '../src/adapters/trueforge/session/claims.js';
import type { Confirmations } from '../src/adapters/trueforge/session/confirmations.js';
import {
  FEED_LEAD_MS,
  nextReadMs,
  SLOWEST_MS,
  turnToFollow,
  unknownShapeOf,
} from '../src/adapters/trueforge/session/pace.js';
import { PauseGuard } from '../src/adapters/trueforge/session/pause-guard.js';
import { RemoteSession } from '../src/adapters/trueforge/session/remote-session.js';
import type { Caller } from '../src/core/call.js';
import { expiryOf } from '../src/core/holds/controls.js';
import { maskText } from '../src/core/input/mask.js';
import { StaleLogError } from '../src/core/sessions/journal-session.js';
import { loadSessionLog } from '../src/core/sessions/session-log.js';
import { openHolds } from '../src/core/sessions/session-state.js';
import type { Readiness } from '../src/integrations/telemetry/readiness.js';
import { ConflictError, type Journal } from '../src/journal/journal.js';
import { messageOf } from '../src/util/errors.js';
import { DEFERRABLE, type KnownSession, type ReconcileOptions, reconcileSession } from './reconcile-session.js';
import { turnHints } from './turn-hints.js';

const FORK_POLL_MS = 1000;
const BACKOFF = { baseMs: 100, capMs: 5000 };
/** After this many failed passes in a row, a session counts as ungoverned. */
const FAILURES_UNTIL_NOT_READY = 5;

interface Memory extends KnownSession {
  /** The journal's last entry when it was loaded. */
  readonly seq: number;
}

export interface Idle {
  readonly caller: Caller;
  readonly memory: Memory;
}

export interface SessionOptions extends ReconcileOptions {
  readonly journal: Journal;
  readonly claims: Claims;
  readonly confirmations: Confirmations;
  /** Where a session's memory waits while it is idle. */
  readonly idle: LRUCache<string, Idle>;
  /** The sessions that are not. */
  readonly watched: Map<string, Caller>;
  readonly readiness: Readiness;
  readonly log: Logger;
}

/** Watches one session for as long as it has anything going on, deciding when to read it. */
class SessionWatch {
  readonly #followed = new Subject<string | undefined>();
  #memory: Memory | undefined;
  #caller: Caller;
  #changedAt = 0;
  #streamIsDown = false;
  #failures = 0;
  /** Losing one race for a hold is no failure. Losing the next as well would mean that loading again does not help. */
  #lostRace = false;

  constructor(
    private readonly sessionId: string,
    private readonly options: SessionOptions,
  ) {
    this.#caller = callerOf('watcher', { id: sessionId, agent: null });
    this.#memory = options.idle.get(sessionId)?.memory;
    options.idle.delete(sessionId);
  }

  run(changes: Observable<Caller>): Observable<never> {
    const { idle, watched, meter, stopping } = this.options;
    meter.following(1);
    const fromFeed = changes.pipe(
      tap((caller) => {
        watched.set(this.sessionId, (this.#caller = caller));
        this.#changedAt = Date.now();
      }),
    );
    const fromStream = this.#followed.pipe(
      distinctUntilChanged(),
      switchMap((turnId) => this.#hintsFrom(turnId)),
    );
    return merge(fromStream, fromFeed).pipe(
      takeUntil(stopping),
      reconcile(() => this.#pass()),
      finalize(() => {
        meter.following(-1);
        watched.delete(this.sessionId);
        if (this.#memory) idle.set(this.sessionId, { caller: this.#caller, memory: this.#memory });
      }),
    );
  }

  #hintsFrom(turnId: string | undefined): Observable<unknown> {
    this.#streamIsDown = false;
    if (turnId === undefined) return EMPTY;
    return turnHints(this.options.trueforge, this.sessionId, turnId, () => ({
      inRequests: !!this.#memory && contractOf(this.#memory.remote.transcript.turn).keepsTurn,
      inAnswers: !!this.#memory && openHolds(this.#memory.log.state).length > 0,
    })).pipe(tap(({ streamIsDown }) => (this.#streamIsDown = streamIsDown)));
  }

  /** Emits how long the next pass can wait, unless the session is now idle. It never errors. */
  #pass(): Observable<number> {
    const { claims } = this.options;
    if (this.#memory && !claims.isUntouchedSince(this.sessionId, this.#memory.seq)) this.#memory = undefined;
    return (this.#memory ? of(this.#memory) : defer(() => this.#recall())).pipe(
      concatMap((memory) =>
        memory
          ? reconcileSession(this.#caller, memory, this.options).pipe(map((done) => this.#afterPass(memory, done)))
          : of(this.#leaveToGateway()),
      ),
      catchError((error: unknown) => of(this.#afterFailure(error))),
      filter((ms) => ms < Infinity),
    );
  }

  /** Gives nothing while a gateway has the session, or has seen all that is in it. */
  async #recall(): Promise<Memory | undefined> {
    const { sessionId, options } = this;
    const { claims, trueforge, confirmations } = options;
    const leftAt = claims.leftAt(sessionId);
    if (leftAt !== undefined && leftAt === (await trueforge.newestTurn(sessionId))) return undefined;
    if (claims.on(sessionId)) return undefined;
    const { seq } = claims;
    const log = await loadSessionLog(claims.journalFor(options.journal, sessionId), this.#caller, DEFERRABLE);
    const guard = new PauseGuard(trueforge, confirmations);
    return (this.#memory = { seq, log, guard, remote: new RemoteSession(sessionId, options) });
  }

  /** A gateway that lets go of the session wakes the watcher. */
  #leaveToGateway(): number {
    this.#report(undefined);
    this.#followed.next(undefined);
    const untilSureMs = this.#changedAt + FEED_LEAD_MS - Date.now();
    return untilSureMs > 0 && !this.options.claims.on(this.sessionId) ? untilSureMs : Infinity;
  }

  #afterPass({ remote: { transcript, newsAt, forks }, log }: KnownSession, resumptions: readonly Resumption[]): number {
    const now = Date.now();
    const lastEventAt = transcript.lastEventAt && this.options.trueforge.localTime(transcript.lastEventAt);
    const situation = {
      transcript: { turn: transcript.turn, lastEventAt },
      now,
      newsAt,
      changedAt: this.#changedAt,
      streamIsDown: this.#streamIsDown,
    };
    const unknownShape = unknownShapeOf(situation);
    [this.#failures, this.#lostRace] = [0, false];
    this.#report(unknownShape && `has a pause of an unknown shape: ${unknownShape}`);
    this.#followed.next(turnToFollow(situation));

    const waits = resumptions.map((resumption) => {
      if (resumption.outcome === 'settling') return resumption.until - now;
      if (resumption.outcome === 'unknown') this.#warn(`An answer may not have arrived. ${resumption.cause}`);
      // A turn that goes on has a stream to say what comes of the answer.
      return resumption.outcome === 'accepted' && contractOf(transcript.turn).keepsTurn ? Infinity : 0;
    });
    // Nothing tells of a session's deletion, so one with a hold is read now and then.
    const holds = openHolds(log.state).map((hold) => Math.min(SLOWEST_MS, expiryOf(hold) - now));
    return Math.max(
      0,
      Math.min(nextReadMs(situation), ...waits, ...holds, forks.isFollowing ? FORK_POLL_MS : Infinity),
    );
  }

  #afterFailure(error: unknown): number {
    // Any other failure may have left the memory ahead of the journal.
    if (!(error instanceof TrueForgeError)) this.#memory = undefined;
    // A gateway has taken the session over.
    if (error instanceof ConflictError) return 0;
    if (error instanceof StaleLogError && !this.#lostRace) {
      this.#lostRace = true;
      return 0;
    }
    if (++this.#failures === 1) this.#warn(messageOf(error));
    if (isRefusal(error, 403)) {
      this.#report(undefined);
      return Infinity;
    }
    this.options.meter.retried();
    if (this.#failures >= FAILURES_UNTIL_NOT_READY) this.#report(`cannot be governed: ${messageOf(error)}`);
    return Math.max(backoffMs(BACKOFF, this.#failures), failureOf(error).retryAfterMs ?? 0);
  }

  #report(problem: string | undefined): void {
    this.options.readiness.report(`session ${this.sessionId}`, problem && `Session ${this.sessionId} ${problem}`);
  }

  #warn(message: string): void {
    this.options.log.warn({ event: 'session_problem', session_id: this.sessionId }, maskText(message));
  }
}

/** Governs a session from its first change until it is idle again. Its failures are its own, and end nothing. */
export const watchSession = (
  sessionId: string,
  changes: Observable<Caller>,
  options: SessionOptions,
): Observable<never> => defer(() => new SessionWatch(sessionId, options).run(changes));
