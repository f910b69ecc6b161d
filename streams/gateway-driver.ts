import {
  catchError,
  concatAll,
  concatMap,
  defer,
  filter,
  finalize,
  firstValueFrom,
  lastValueFrom,
  map,
  type Observable,
  of,
  Subject,
  type Subscription,
  timer,
} from 'rxjs';
import { reconcile } from '../operators/reconcile.js';
import type { Resumption } from '../operators/resume.js';
import { backoffMs } from '../operators/retry-with-backoff.js';
import type { RawFrame } from '../src/adapters/trueforge/api/frames.js';
import { isRefusal, TrueForgeError } from '../src/adapters/trueforge/api/http.js';
import { contractOf } from '../src/adapters/trueforge/contracts/index.js';
import { answeredElsewhere, GatewayError, OUTCOME_UNKNOWN } from '../src/adapters/trueforge/gateway/errors.js';
import type { Driver, Signal } from '../src/adapters/trueforge/gateway/turns/drivers.js';
import { clientMessageOf } from '../src/adapters/trueforge/gateway/turns/spliced-stream.js';
import { stageOf } from '../src/adapters/trueforge/gateway/turns/stage.js';
import { StreamedEvents } from '../src/adapters/trueforge/gateway/turns/streamed-events.js';
import { StreamedSession } from '../src/adapters/trueforge/gateway/turns/streamed-session.js';
import { isHeldBack, turnFrames } from '../src/adapters/trueforge/gateway/turns/turn-frames.js';
import { type AgentServers, hashOfServers } from '../src/adapters/trueforge/session/agent-servers.js';
import type { Claims } from '../src/adapters/trueforge/session/claims.js';
import type { Confirmations } from '../src/adapters/trueforge/session/confirmations.js';
import { SLOWEST_MS } from '../src/adapters/trueforge/session/pace.js';
import { PauseGuard, type UserInput } from '../src/adapters/trueforge/session/pause-guard.js';
import { approveAsRequester } from '../src/adapters/trueforge/session/requester.js';
import type { Caller } from '../src/core/call.js';
import { expiryOf } from '../src/core/holds/controls.js';
import { iso } from '../src/core/records.js';
import { StaleLogError } from '../src/core/sessions/journal-session.js';
import { loadSessionLog, type SessionLog } from '../src/core/sessions/session-log.js';
import { openHolds } from '../src/core/sessions/session-state.js';
import type { Claim, ClientTurn, Release } from '../src/journal/gateway-events.js';
import { ConflictError, type Journal } from '../src/journal/journal.js';
import { DEFERRABLE, type ReconcileOptions, reconcileSession } from './reconcile-session.js';
import { isWorthAPass } from './turn-hints.js';

const BACKOFF = { baseMs: 100, capMs: 2000 };
/** After this many failed passes in a row the session is let go, for the watcher or the owner's next request. */
const MOST_FAILURES = 6;
const POLL_MS = 250;
/** A running turn that has been still for this long was most likely left behind by a crash. */
const ABANDONED_AFTER_MS = 60 * 60_000;
/** A change to a spec may take effect this long after it was journalled. */
const SPEC_WRITE_MS = 30_000;

export interface DriverOptions extends ReconcileOptions {
  readonly journal: Journal;
  readonly claims: Claims;
  readonly confirmations: Confirmations;
  readonly signal: (sessionId: string, signal: Signal) => void;
  readonly onError: (error: unknown, sessionId: string) => void;
}

type Ending = Pick<Release, 'turn_id' | 'finished'>;

/** Drives one session for as long as it holds the claim. Like the watcher, it makes a pass on each hint. */
export class GatewayDriver implements Driver {
  /** Resolves once it has stopped, with how it left the session. */
  readonly done: Promise<Ending>;
  readonly remote: StreamedSession;
  isBusy = false;
  readonly #guard: PauseGuard;
  readonly #hints = new Subject<void>();
  readonly #passes = new Subject<readonly Resumption[]>();
  readonly #journal: Journal;
  readonly #startedAt = Date.now();
  #stream: Subscription | undefined;
  #ending: Ending = {};
  #failures = 0;
  /** Losing one race for a hold is no failure. Losing the next as well would mean that loading again does not help. */
  #lostRace = false;
  /** How TrueForge turned the owner's credentials away, if that is why it stopped. */
  #refusal: TrueForgeError | undefined;
  /** Whether the last pass left a pause open. Others may then add to the session, so its log is loaded again. */
  #isWaiting = false;

  constructor(
    readonly claim: Claim,
    private readonly caller: Caller,
    private log: SessionLog,
    private readonly servers: AgentServers | undefined,
    private readonly options: DriverOptions,
  ) {
    const { trueforge, confirmations, claims, journal, signal } = options;
    const isUnchanged = (): boolean => !!this.remote.streamed && claims.specWrittenAt < this.#startedAt - SPEC_WRITE_MS;
    this.#journal = claims.journalFor(journal, caller.sessionId, claim.claim_id);
    this.#guard = new PauseGuard(trueforge, confirmations, () => (isUnchanged() ? { servers } : undefined));
    this.remote = new StreamedSession(caller.sessionId, { ...options, startedAt: this.#startedAt });
    this.remote.started.subscribe(({ after, frames }) => {
      this.#follow(frames, this.#guard.input?.turnId === after ? {} : undefined);
      signal(caller.sessionId, { kind: 'turn', after, frames, input: this.#guard.input });
    });
    const passes = this.#hints.pipe(
      reconcile(() => this.#pass()),
      finalize(() => [this.#stream?.unsubscribe(), this.#passes.complete()]),
    );
    this.done = lastValueFrom(passes, { defaultValue: undefined }).then(() => this.#ending);
  }

  /** Whether a turn is being streamed, as opposed to waiting for a person. */
  get isRunning(): boolean {
    return !this.#isWaiting;
  }

  start(frames: Observable<RawFrame>, isFresh: boolean): void {
    // A call that is still open may have had its result in a turn that this stream will not show.
    if (isFresh && Object.keys(this.log.state.open).length === 0) this.remote.streamed = new StreamedEvents();
    this.options.confirmations.prefetch(this.options.trueforge, this.claim.confirms ? this.servers : []);
    this.#follow(frames, { servers_hash: hashOfServers(this.servers) });
  }

  async resume(input?: UserInput | 'cancel'): Promise<void> {
    if (input === 'cancel') this.#guard.isCancelled = true;
    else this.#guard.input = input;
    if (input && input !== 'cancel') await approveAsRequester(input, this.log.state, this.options.approvals);
    // Any other pass is followed by another, which finds out what came of it or tries again.
    const isSettled = (pass: readonly Resumption[]): boolean =>
      pass.length === 0 || pass.some(({ outcome }) => outcome === 'accepted');
    const settled = firstValueFrom(this.#passes.pipe(filter(isSettled)), { defaultValue: undefined });
    this.#hints.next();
    if ((await settled) || input === 'cancel') return;
    if (this.#refusal) throw this.#refusal;
    if (this.#failures === 0) throw answeredElsewhere();
    throw new GatewayError(
      OUTCOME_UNKNOWN,
      'Your answer may not have reached TrueForge. Open the chat again to see how it stands.',
    );
  }

  /** Something that a waiting pause depends on may have changed. */
  wake(): void {
    if (this.#isWaiting || this.isBusy) this.#hints.next();
  }

  /** A pass under way is finished first. */
  stop(): void {
    this.#hints.complete();
  }

  /** `byClient` is present if a client's request started the turn. */
  #follow(frames: Observable<RawFrame>, byClient?: Pick<ClientTurn, 'servers_hash'>): void {
    const about = (): { at: string; session_id: string; turn_id: string } => ({
      at: iso(Date.now()),
      session_id: this.caller.sessionId,
      turn_id: turnId,
    });
    let turnId = '';
    let shown = 0;
    const onFrame = ({ event }: RawFrame): void => {
      this.remote.streamed?.push(event);
      const { type, state } = event;
      if (type === 'turn.created') {
        turnId = event.turn_id ?? '';
        if (byClient) this.log.record({ event: 'client_turn', ...about(), ...byClient });
      } else if (!isHeldBack(event)) shown++;
      else if (type === 'turn.done' && !this.log.state.turns[turnId]?.metrics) {
        this.log.record({ event: 'paused', ...about(), frames: shown, metrics: state?.metrics ?? {} });
      }
      if (isWorthAPass(event, { inRequests: contractOf(this.remote.transcript.turn).keepsTurn, inAnswers: false }))
        this.#hints.next();
    };
    const onBroken = (): void => {
      this.remote.forget();
      this.#hints.next();
    };
    this.#stream?.unsubscribe();
    this.#stream = frames.subscribe({ next: onFrame, error: onBroken });
  }

  /** Emits how long the next pass can wait. It never errors. */
  #pass(): Observable<number> {
    const { caller, remote, options } = this;
    this.isBusy = true;
    const reloaded = async (): Promise<SessionLog> => {
      // What a failed pass left unwritten must not arrive after the load, or it would be recorded twice.
      await this.log.committed().catch(() => undefined);
      return (this.log = await loadSessionLog(this.#journal, caller, DEFERRABLE));
    };
    return (this.#isWaiting ? defer(reloaded) : of(this.log)).pipe(
      concatMap((log) => reconcileSession(caller, { remote, log, guard: this.#guard }, options)),
      map((resumptions) => {
        [this.isBusy, this.#failures, this.#lostRace] = [false, 0, false];
        this.#passes.next(resumptions);
        return this.#afterPass(resumptions);
      }),
      catchError((error: unknown) => of(this.#afterFailure(error))),
    );
  }

  #afterPass(resumptions: readonly Resumption[]): number {
    const { transcript, newsAt } = this.remote;
    const { turn } = transcript;
    const { state } = this.log;
    const { keepsTurn } = contractOf(turn);
    const isAnswered = resumptions.some(({ outcome }) => outcome === 'accepted');
    this.#isWaiting = turn.status === 'waiting' && !isAnswered;
    if (isAnswered && !keepsTurn) return SLOWEST_MS;
    if (this.#isWaiting) this.options.signal(this.caller.sessionId, { kind: 'changed' });

    const pause = transcript.pause();
    const stage = !this.#isWaiting ? 'gateway' : pause ? stageOf(pause, state) : turn.needsPerson ? 'user' : 'gateway';
    if (turn.unknownShape) return this.#fail(`The gateway cannot answer this turn: ${turn.unknownShape}.`);
    if (turn.status === 'over')
      return this.remote.forks.isFollowing ? POLL_MS : this.#end({ turn_id: turn.id || undefined, finished: true });
    // A turn that stays open can be answered in place, which nothing but its stream would show. That is the watcher's to follow.
    if (stage !== 'gateway') return this.#end(keepsTurn || stage === 'refused' ? {} : { turn_id: turn.id });
    if (turn.status === 'running' && Date.now() - Math.max(newsAt, this.#startedAt) > ABANDONED_AFTER_MS)
      return this.#end({});

    const now = Date.now();
    const waits = resumptions.map((each) =>
      each.outcome === 'settling' ? each.until - now : each.outcome === 'accepted' ? Infinity : 0,
    );
    const holds = openHolds(state).map((hold) => expiryOf(hold) - now);
    return Math.max(0, Math.min(SLOWEST_MS, this.#streamOrPoll(), ...waits, ...holds));
  }

  /** A turn that was taken over, or whose stream has broken, is subscribed to. Until that shows something, it is polled. */
  #streamOrPoll(): number {
    const { turn } = this.remote.transcript;
    if (turn.status === 'waiting' && !contractOf(turn).keepsTurn) return Infinity;
    if (this.#stream && !this.#stream.closed) return Infinity;
    const { trueforge } = this.options;
    const { sessionId } = this.caller;
    const frames = timer(this.#stream ? POLL_MS : 0).pipe(
      concatMap(() => trueforge.stream(sessionId, turn.id)),
      concatAll(),
    );
    this.#follow(turnFrames(trueforge, sessionId, frames, { turnId: turn.id }));
    return Infinity;
  }

  #afterFailure(error: unknown): number {
    this.isBusy = false;
    // Another driver has the session now, and this one hears of it in a moment.
    if (error instanceof ConflictError) return this.#end({});
    // The decision keeps until the owner comes back with a token that works.
    if (isRefusal(error, 401, 403)) {
      this.#refusal = error as TrueForgeError;
      return this.#end({});
    }
    // What was read may be ahead of what was recorded.
    this.#isWaiting = true;
    this.remote.forget();
    if (error instanceof StaleLogError && !this.#lostRace) {
      this.#lostRace = true;
      return 0;
    }
    if (++this.#failures === 1) this.options.onError(error, this.caller.sessionId);
    // A person can take longer to decide than TrueForge takes to restart.
    const isPatient = error instanceof TrueForgeError && openHolds(this.log.state).length > 0;
    if (this.#failures >= MOST_FAILURES && !isPatient) return this.#fail(clientMessageOf(error));
    this.options.meter.retried();
    return backoffMs(BACKOFF, this.#failures);
  }

  #fail(message: string): number {
    this.options.signal(this.caller.sessionId, { kind: 'failed', message });
    return this.#end({});
  }

  #end(ending: Ending): number {
    this.#ending = ending;
    this.stop();
    return 0;
  }
}
