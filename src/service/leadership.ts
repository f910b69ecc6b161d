import { concatMap, defer, finalize, merge, type Observable, of, retry, tap, ignoreElements, takeUntil } from 'rxjs';
import { whileLeased } from '../../streams/while-leased.js';
import { messageOf, UserError } from '../util/errors.js';
import type { Journal } from '../journal/journal.js';
import { FencedError, type Lease } from '../journal/store/backend.js';
import { DAEMON_LEASE } from '../journal/store/open.js';
import { gaugeOf } from '../integrations/telemetry/metric.js';
import type { Readiness } from '../integrations/telemetry/readiness.js';
import { TermReadiness } from './term-readiness.js';
import type { Service, Term } from './features/feature.js';

/** With the 3 s that a lease lasts, well within 5 s. */
const CAMPAIGN_MS = 250;

interface Replica extends Pick<Service, 'store' | 'follower' | 'readiness' | 'log' | 'metrics' | 'stopping'> {
  readonly logged: (journal: Journal, readiness: Readiness) => Journal;
}

/** Which of the daemons on a store answers pauses. */
export class Leadership {
  /** On SQLite it is taken before anything else starts, and never lost. */
  #taken: Lease | undefined;
  #current: Lease | undefined;

  constructor(private readonly replica: Replica) {}

  /** Only a daemon may lead. A second one on a SQLite store is a mistake, and not a standby. */
  async enterElection(): Promise<void> {
    const { store, readiness, metrics } = this.replica;
    readiness.awaiting('lease', 'It is not yet known whether this replica leads.');
    gaugeOf(metrics, 'leader', '1 in the replica that answers pauses, and 0 in a standby.', () =>
      Number(this.isLeading()),
    );
    if (store.replicated || (this.#taken = await store.lease(DAEMON_LEASE))) return;
    throw new UserError(
      `Another bridge is already running on ${store.name}. Stop it, or set BRIDGE_STORE to another file.`,
    );
  }

  readonly isLeading = (): boolean => this.#current?.isHeld() ?? false;

  readonly whileLeading = <T>(job: (term: Term) => Observable<T>): Observable<T> => {
    const { store, readiness, log, stopping } = this.replica;
    let standingBy = false;
    const attempt = defer(() => (this.#taken ? of(this.#taken) : store.lease(DAEMON_LEASE))).pipe(
      tap((lease) => {
        if (!lease && !standingBy) log.info({ event: 'standing_by' }, 'Another replica answers pauses.');
        standingBy = !lease;
        if (standingBy) readiness.report('lease');
      }),
    );
    const onFailure = (error: unknown): void =>
      readiness.report('lease', `Cannot ask for the lease. ${messageOf(error)}`);
    return whileLeased({ attempt, everyMs: CAMPAIGN_MS, stopping, onFailure }, (lease) => this.#term(lease, job));
  };

  #term<T>(lease: Lease, job: (term: Term) => Observable<T>): Observable<T> {
    const { store, follower, log, logged, stopping } = this.replica;
    const readiness = new TermReadiness(this.replica.readiness);
    const term: Term = {
      journal: logged(store.fencedBy(lease), readiness),
      readiness,
      assertLeading() {
        if (!lease.isHeld()) throw new FencedError();
      },
    };
    this.#current = lease;
    if (store.replicated) log.info({ event: 'leading' }, 'This replica answers pauses.');
    lease.lost.subscribe(() => log.warn({ event: 'lease_lost' }, 'This replica no longer answers pauses.'));
    // Only once the job has had its say, so that the process is never ready in between.
    const started = defer(() => of(this.replica.readiness.report('lease'))).pipe(ignoreElements());

    // The views must hold all that the last leader wrote.
    return defer(() => follower.catchUp()).pipe(
      retry({ delay: CAMPAIGN_MS }),
      takeUntil(stopping),
      concatMap(() => merge(job(term), started)),
      finalize(() => readiness.end()),
    );
  }
}
