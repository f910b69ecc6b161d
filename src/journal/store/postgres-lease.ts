import { randomUUID } from 'node:crypto';
import { hostname } from 'node:os';
import { type Kysely, sql } from 'kysely';
import { exhaustMap, interval, ReplaySubject, type Subscription } from 'rxjs';
import type { Lease } from './backend.js';
import type { Tables } from './schema.js';

const LEASE_MS = 3000;
const RENEW_EVERY_MS = 500;
/** The holder stops counting on its lease this long before anyone else can take it. */
const MARGIN_MS = 250;

/** Only the database's clock says when a lease is free, so the replicas' clocks need not agree. */
const NOW = sql<number>`cast(extract(epoch from clock_timestamp()) * 1000 as bigint)`;
const EXPIRY = sql<number>`${NOW} + ${sql.lit(LEASE_MS)}`;

/** Time since the call, by two clocks: the steady one stands still while a machine sleeps, and the other can be set back. */
function stopwatch(): () => number {
  const [steady, wall] = [performance.now(), Date.now()];
  return () => Math.max(performance.now() - steady, Date.now() - wall);
}

/** A row that its holder keeps renewing. Once it has lapsed it is over, and the next term gets a new token. */
class RowLease implements Lease {
  readonly lost = new ReplaySubject<void>(1);
  readonly #timers: Subscription;

  constructor(
    private readonly db: Kysely<Tables>,
    private readonly token: string,
    /** Counts from before the last renewal that succeeded was sent. */
    private ageMs: () => number,
  ) {
    const ticks = interval(RENEW_EVERY_MS);
    this.#timers = ticks.subscribe(() => this.isHeld() || this.#lose());
    this.#timers.add(ticks.pipe(exhaustMap(() => this.#renew().catch(() => undefined))).subscribe());
  }

  isHeld(): boolean {
    return !this.#timers.closed && this.ageMs() < LEASE_MS - MARGIN_MS;
  }

  async isCurrent(transaction: Kysely<Tables>): Promise<boolean> {
    const { rows } = await sql`select 1 from leases where token = ${this.token}`.execute(transaction);
    return rows.length > 0;
  }

  async release(): Promise<void> {
    this.#timers.unsubscribe();
    const freed = this.db.updateTable('leases').set({ token: '', expires_at: 0 }).where('token', '=', this.token);
    await freed.execute().catch(() => undefined);
  }

  async #renew(): Promise<void> {
    const ageMs = stopwatch();
    const renewal = this.db.updateTable('leases').set({ expires_at: EXPIRY }).where('token', '=', this.token);
    if ((await renewal.executeTakeFirst()).numUpdatedRows > 0 && this.isHeld()) this.ageMs = ageMs;
    else this.#lose();
  }

  #lose(): void {
    if (this.#timers.closed) return;
    this.#timers.unsubscribe();
    this.lost.next();
  }
}

/**
 * Takes a lease that is free. That happens under the write lock, so whatever the last holder appends is either
 * committed before this resolves, or refused. `renewals` has connections of its own, which never wait behind other work.
 */
export async function rowLease(db: Kysely<Tables>, renewals: Kysely<Tables>, name: string): Promise<Lease | undefined> {
  const current = renewals.selectFrom('leases').select('name').where('name', '=', name).where('expires_at', '>', NOW);
  if (await current.executeTakeFirst()) return undefined;

  const mine = { token: randomUUID(), holder: `${hostname()}:${process.pid}`, expires_at: EXPIRY };
  const ageMs = await db.transaction().execute(async (transaction) => {
    const sinceAsked = stopwatch();
    const taken = await transaction
      .insertInto('leases')
      .values({ name, ...mine })
      .onConflict((conflict) => conflict.column('name').doUpdateSet(mine).where('leases.expires_at', '<=', NOW))
      .returning('name')
      .executeTakeFirst();
    return taken && sinceAsked;
  });
  return ageMs && new RowLease(renewals, mine.token, ageMs);
}
