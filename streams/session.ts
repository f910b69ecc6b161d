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
import { expiryOf } from '../src/core/holds/controls.js';
import { messageOf } from '../src/util/errors.js';
import { maskText } from '../src/core/input/mask.js';
import type { Journal } from '../src/journal/journal.js';
import type { Readiness } from '../src/integrations/telemetry/readiness.js';
import { openHolds } from '../src/adapters/trueforge/session/holds.js';
import { loadSessionLog } from '../src/core/session-log.js';
import { nextReadMs, SLOWEST_MS, turnToFollow, unknownShapeOf } from '../src/adapters/trueforge/session/pace.js';
import type { Owner } from '../src/core/records.js';
import { failureOf, isRefusal, TrueForgeError } from '../src/adapters/trueforge/api/http.js';
import { SessionReader } from '../src/adapters/trueforge/api/session-reader.js';
import { reconcileSession, type ReconcileOptions, type SessionMemory } from './reconcile-session.js';
import { turnHints } from './turn-hints.js';

const BACKOFF = { baseMs: 100, capMs: 5000 };
/** After this many failed looks in a row, a session counts as ungoverned. */
const FAILURES_UNTIL_NOT_READY = 5;

export interface Idle {
  readonly owner: Owner;
  readonly memory: SessionMemory;
}

export interface SessionOptions extends ReconcileOptions {
  readonly journal: Journal;
  /** Where a session's memory waits while it is idle. */
  readonly idle: LRUCache<string, Idle>;
  /** The sessions that are not. */
  readonly watched: Map<string, Owner>;
  readonly readiness: Readiness;
  readonly log: Logger;
}

/** Watches one session for as long as it has anything going on, deciding when to look at it. */
class SessionWatch {
  readonly #followed = new Subject<string | undefined>();
  #memory: SessionMemory | undefined;
  #owner: Owner;
  #changedAt = 0;
  #streamIsDown = false;
  #failures = 0;

  constructor(
    private readonly sessionId: string,
    private readonly options: SessionOptions,
  ) {
    this.#owner = { sessionId, agent: null };
    this.#memory = options.idle.get(sessionId)?.memory;
    options.idle.delete(sessionId);
  }

  run(changes: Observable<Owner>): Observable<never> {
    const { idle, watched, meter, stopping } = this.options;
    meter.following(1);
    const fromFeed = changes.pipe(
      tap((owner) => {
        watched.set(this.sessionId, (this.#owner = owner));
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
        if (this.#memory) idle.set(this.sessionId, { owner: this.#owner, memory: this.#memory });
      }),
    );
  }

  #hintsFrom(turnId: string | undefined): Observable<unknown> {
    this.#streamIsDown = false;
    if (turnId === undefined) return EMPTY;
    return turnHints(this.options.trueforge, this.sessionId, turnId, () => ({
      inRequests: this.#memory?.reader.transcript.turn.contract === 'same-turn',
      inAnswers: !!this.#memory && openHolds(this.#memory.ledger.state).length > 0,
    })).pipe(tap(({ streamIsDown }) => (this.#streamIsDown = streamIsDown)));
  }

  /** Emits how long the next look can wait, unless the session is now idle. It never errors. */
  #pass(): Observable<number> {
    return (this.#memory ? of(this.#memory) : defer(() => this.#recall())).pipe(
      concatMap((memory) =>
        reconcileSession(this.#owner, memory, this.options).pipe(map((done) => this.#afterLook(memory, done))),
      ),
      catchError((error: unknown) => of(this.#afterFailure(error))),
      filter((ms) => ms < Infinity),
    );
  }

  async #recall(): Promise<SessionMemory> {
    const { journal, trueforge } = this.options;
    const ledger = await loadSessionLog(journal, this.sessionId);
    const now = Date.now();
    return (this.#memory = {
      ledger,
      reader: new SessionReader(trueforge, this.sessionId),
      doubtSince: now,
      newsAt: now,
    });
  }

  #afterLook({ reader: { transcript }, ledger, newsAt }: SessionMemory, resumptions: readonly Resumption[]): number {
    const now = Date.now();
    const situation = { transcript, now, newsAt, changedAt: this.#changedAt, streamIsDown: this.#streamIsDown };
    const unknownShape = unknownShapeOf(situation);
    this.#failures = 0;
    this.#report(unknownShape && `has a pause of an unknown shape: ${unknownShape}`);
    this.#followed.next(turnToFollow(situation));

    const waits = resumptions.map((resumption) => {
      if (resumption.outcome === 'settling') return resumption.until - now;
      if (resumption.outcome === 'unknown') this.#warn(`An answer may not have arrived. ${resumption.cause}`);
      // Only a same-turn answer leaves a stream open to say what comes of it.
      return resumption.outcome === 'accepted' && transcript.turn.contract === 'same-turn' ? Infinity : 0;
    });
    // Nothing tells of a session's deletion, so one with a hold is looked at now and then.
    const holds = openHolds(ledger.state).map((hold) => Math.min(SLOWEST_MS, expiryOf(hold) - now));
    return Math.max(0, Math.min(nextReadMs(situation), ...waits, ...holds));
  }

  #afterFailure(error: unknown): number {
    // Any other failure may have left the memory ahead of the journal.
    if (!(error instanceof TrueForgeError)) this.#memory = undefined;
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
  changes: Observable<Owner>,
  options: SessionOptions,
): Observable<never> => defer(() => new SessionWatch(sessionId, options).run(changes));
