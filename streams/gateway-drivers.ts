import { randomUUID } from 'node:crypto';
import { EventEmitter } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { LRUCache } from 'lru-cache';
import { fromEvent, identity, mergeAll, type Observable, Subject } from 'rxjs';
import type { TrueForge } from '../src/adapters/trueforge/api/client.js';
import { GatewayError } from '../src/adapters/trueforge/gateway/errors.js';
import type { Driver, Drivers, Signal } from '../src/adapters/trueforge/gateway/turns/drivers.js';
import { readSession, serversOf, type SessionDetail } from '../src/adapters/trueforge/session/agent-servers.js';
import { callerOf } from '../src/adapters/trueforge/session/batch.js';
import { releaseOf } from '../src/adapters/trueforge/session/claims.js';
import { isUndecided, openHold } from '../src/core/holds/controls.js';
import { iso } from '../src/core/records.js';
import { loadSessionLog } from '../src/core/sessions/session-log.js';
import type { SessionState } from '../src/core/sessions/session-state.js';
import { type JournalEvent, sessionOf, type Verdict } from '../src/journal/events.js';
import type { Follower } from '../src/journal/follower.js';
import type { Claim, Release } from '../src/journal/gateway-events.js';
import { ConflictError, type Journal, type Precondition } from '../src/journal/journal.js';
import { JournalLostError } from '../src/journal/loss.js';
import { type DriverOptions, GatewayDriver } from './gateway-driver.js';
import { DEFERRABLE } from './reconcile-session.js';

const RETRY_MS = 500;

export interface DriversOptions extends Pick<
  DriverOptions,
  Exclude<keyof DriverOptions, 'signal' | 'journal' | 'assertLeading' | 'startedAt' | 'limitPasses'>
> {
  readonly follower: Follower;
  /** For reading, whether or not this process has a lease. */
  readonly reader: Journal;
  readonly confirms: boolean;
}

/** One unbroken time for which this process holds a lease, and so can claim sessions. */
export interface GatewayTerm extends Pick<DriverOptions, 'journal' | 'assertLeading'> {
  readonly owner: string;
}

/** Claims sessions for this process's clients, runs a driver for each, and lets go when that is done. */
export class GatewayDrivers implements Drivers {
  readonly ended = new Subject<string>();
  readonly #drivers = new Map<string, GatewayDriver>();
  readonly #signals = new EventEmitter().setMaxListeners(0);
  /** So that looking for second answers does not list a long session's turns from its start each time. */
  readonly #turnPages = new LRUCache<string, string>({ max: 10_000 });
  #term: GatewayTerm | undefined;

  constructor(private readonly options: DriversOptions) {
    options.follower.batches.pipe(mergeAll()).subscribe(({ event }) => this.#onEntry(event));
  }

  get count(): number {
    return this.#drivers.size;
  }

  /** Whether some turn is being streamed, which is worth waiting a moment for at shutdown. */
  get isStreaming(): boolean {
    return [...this.#drivers.values()].some((driver) => driver.isRunning);
  }

  begin(term: GatewayTerm): void {
    this.#term = term;
  }

  /** Stops every driver, and ends every client's stream with `message`. Their claims end with the lease. */
  async end(message: string): Promise<void> {
    this.#term = undefined;
    const drivers = [...this.#drivers.values()];
    for (const driver of drivers) driver.stop();
    this.ended.next(message);
    await Promise.all(drivers.map(({ done }) => done));
  }

  take(trueforge: TrueForge, session: SessionDetail, traceparent?: string): Promise<Driver> {
    return this.#claim(trueforge, session, { traceparent });
  }

  async ensure(trueforge: TrueForge, sessionId: string): Promise<void> {
    const { claims } = this.options;
    if (claims.on(sessionId) || !this.#term) return;
    const free = claims.precondition(sessionId);
    try {
      const driver = await this.#claim(trueforge, await readSession(trueforge, sessionId), { precondition: free });
      driver.resume().catch(() => undefined);
    } catch (error) {
      if (!(error instanceof ConflictError)) throw error;
    }
  }

  isBusy(sessionId: string): boolean {
    return this.#drivers.get(sessionId)?.isBusy ?? false;
  }

  isUndecided({ hold_id }: Verdict): boolean {
    const hold = openHold(this.options.approvals.controls, hold_id);
    return hold !== undefined && isUndecided(hold, Date.now());
  }

  wake(sessionId: string): void {
    this.#drivers.get(sessionId)?.wake();
    this.#signal(sessionId, { kind: 'changed' });
  }

  signals(sessionId: string): Observable<Signal> {
    return fromEvent(this.#signals, `session ${sessionId}`) as Observable<Signal>;
  }

  async stateOf(sessionId: string): Promise<SessionState> {
    const { follower, reader } = this.options;
    await follower.catchUp();
    return (await loadSessionLog(reader, callerOf('gateway', { id: sessionId, agent: null }))).state;
  }

  readonly #signal = (sessionId: string, signal: Signal): void =>
    void this.#signals.emit(`session ${sessionId}`, signal);

  async #claim(
    trueforge: TrueForge,
    session: SessionDetail,
    { precondition, traceparent }: { precondition?: Precondition; traceparent?: string },
  ): Promise<GatewayDriver> {
    const { claims, approvals, confirms } = this.options;
    const term = this.#term;
    if (!term)
      throw new GatewayError(
        503,
        'The gateway cannot judge tool calls just now, so it starts no turn. Its /readyz says why.',
      );
    const { id, agent, member } = session;
    const caller = { ...callerOf('gateway', session), traceparent };
    const servers = await serversOf(trueforge, session);
    const claim: Claim = {
      event: 'claim',
      at: iso(Date.now()),
      session_id: id,
      claim_id: randomUUID(),
      owner: term.owner,
      agent,
      member,
      confirms,
    };
    try {
      await term.journal.append([claim], precondition);
      await approvals.awaitOwnWrites();
      const log = await loadSessionLog(claims.journalFor(term.journal, id, claim.claim_id), caller, DEFERRABLE);
      const options = {
        ...this.options,
        ...term,
        trueforge,
        signal: this.#signal,
        startedAt: Date.now(),
        limitPasses: identity,
      };
      return this.#run(new GatewayDriver(claim, caller, log, servers, options), term);
    } catch (error) {
      if (error instanceof ConflictError) throw error;
      void this.#release(claim, {}, term);
      this.options.onError(error, id);
      const why = error instanceof JournalLostError ? ` ${error.message}` : '';
      throw new GatewayError(503, `The gateway cannot write its journal, so it starts no turn.${why}`);
    }
  }

  #run(driver: GatewayDriver, term: GatewayTerm): GatewayDriver {
    const { session_id: id, claim_id } = driver.claim;
    const { forks } = driver.remote;
    forks.pageToken = this.#turnPages.get(id);
    if (this.options.claims.on(id)?.claim_id === claim_id && this.#term === term) this.#drivers.set(id, driver);
    else driver.stop();
    void driver.done.then((ending) => {
      if (this.#drivers.get(id) === driver) this.#drivers.delete(id);
      this.#turnPages.set(id, forks.pageToken);
      this.#signal(id, { kind: 'changed' });
      return this.#release(driver.claim, ending, term);
    });
    return driver;
  }

  /** A claim that stayed would keep everyone else from the session, so this is tried until the lease is lost. */
  async #release(claim: Claim, ending: Pick<Release, 'turn_id' | 'finished'>, term: GatewayTerm): Promise<void> {
    const precondition = this.options.claims.precondition(claim.session_id, claim.claim_id);
    while (this.#term === term) {
      try {
        return await term.journal.append([releaseOf(claim, ending)], precondition);
      } catch (error) {
        if (error instanceof ConflictError) return;
        await sleep(RETRY_MS);
      }
    }
  }

  #onEntry(event: JournalEvent): void {
    if (event.event === 'halt' || event.event === 'unhalt') return this.#drivers.forEach((driver) => driver.wake());
    const id = sessionOf(event);
    if (id === undefined) return;
    const driver = this.#drivers.get(id);
    if (event.event === 'claim' && driver && this.options.claims.on(id)?.claim_id !== driver.claim.claim_id) {
      driver.stop();
      this.#drivers.delete(id);
    }
    // A driver's own entries come while it is busy. These are from a person, or from the driver before it.
    if (
      event.event === 'hold_decision' ||
      event.event === 'hold_approval' ||
      (event.event === 'delivery' && !driver?.isBusy)
    )
      driver?.wake();
    this.#signal(id, { kind: 'changed' });
  }
}
