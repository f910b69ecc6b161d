import { sql } from 'kysely';
import { LOCK_WAIT_MS, type Reclaimed, type Reclaiming, SMALL_STORE_BYTES, StoreAwayError } from './backend.js';
import { connect } from './postgres-driver.js';
import type { Address } from './postgres-url.js';

/** The journal's tables that can shrink, and those that are derived from it. */
const OWN_TABLES = '^(entries|snapshots|carried|(findings|report)_[0-9]+_[a-z]+)$';
const LONGEST_MS = 24 * 60 * 60_000;

/** A plain VACUUM lets new rows reuse the space. Only VACUUM FULL gives it back, and that locks the table. */
export async function reclaim(address: Address, { compact }: Reclaiming): Promise<Reclaimed> {
  const pool = connect(address, { size: 1, timeoutMs: LONGEST_MS });
  let isRewritten = true;
  try {
    // While it waits for a table, everyone else waits behind it.
    await sql`set lock_timeout = ${sql.lit(compact ? LOCK_WAIT_MS : 500)}`.execute(pool);
    const { rows } = await sql<{ name: string }>`select relname as name from pg_class where relkind = 'r'
      and relname ~ ${OWN_TABLES} and relnamespace = current_schema()::regnamespace`.execute(pool);
    for (const { name } of rows) {
      // ANALYZE also renews the sample values that the planner keeps.
      await sql`vacuum analyze ${sql.table(name)}`.execute(pool);
      const { rows: sizes } = await sql<{ live: number }>`select greatest(reltuples, 0)::bigint * (select
          coalesce(sum(avg_width), 0) from pg_stats where schemaname = current_schema() and tablename = ${name})
        + coalesce(pg_relation_size(nullif(reltoastrelid, 0)), 0) as live
        from pg_class where oid = ${name}::regclass`.execute(pool);
      if (compact || sizes[0]!.live <= SMALL_STORE_BYTES) await sql`vacuum full ${sql.table(name)}`.execute(pool);
      else isRewritten = false;
    }
    await sql`reset lock_timeout`.execute(pool);
  } catch (error) {
    if (!(error instanceof StoreAwayError)) throw error;
    isRewritten = false;
  } finally {
    await pool.destroy();
  }
  return { shrunk: isRewritten, wiped: isRewritten };
}
