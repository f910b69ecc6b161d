import {
  type CompiledQuery,
  type DatabaseConnection,
  type Driver,
  Kysely,
  PostgresAdapter,
  PostgresIntrospector,
  PostgresQueryCompiler,
  type QueryResult,
} from 'kysely';
import pg from 'pg';
import { LOCK_WAIT_MS } from './backend.js';
import { explained, isLasting } from './postgres-errors.js';
import type { Address } from './postgres-url.js';
import type { Tables } from './schema.js';

/** Less than a lease lasts, so that a leader frozen in a transaction delays no takeover. */
const STALL_MS = 2000;
/** With the schema's own number, it names the write lock. */
const LOCK_KEY = 0x74666272;
const SCHEMA_KEY = '(select oid from pg_namespace where nspname = current_schema())';

/** One round trip. Every setting is local to the transaction, so it works behind a pooler too. */
const BEGIN = `begin isolation level read committed;
  set local idle_in_transaction_session_timeout = ${STALL_MS};
  set local lock_timeout = ${STALL_MS / 2};
  select set_config('synchronous_commit', 'on', true) where current_setting('synchronous_commit') = 'off';
  select pg_advisory_xact_lock(${LOCK_KEY}, ${SCHEMA_KEY}::int)`;

/** The server's timeout misses a holder of the lock that froze halfway through sending a query or reading a reply. */
const END_STALLED_HOLDER = `rollback;
  select pg_terminate_backend(pid) from pg_locks join pg_stat_activity using (pid)
  where locktype = 'advisory' and classid = ${LOCK_KEY} and objid = ${SCHEMA_KEY} and granted
    and datname = current_database() and usename = current_user
    and state = 'active' and wait_event_type = 'Client' and query_start < now() - interval '${STALL_MS} ms'`;

const LOCK_TIMED_OUT = '55P03';

/** Counts, sums and times are all far below 2^53. */
const types = new pg.TypeOverrides();
for (const type of [pg.types.builtins.INT8, pg.types.builtins.NUMERIC]) types.setTypeParser(type, Number);

/** PostgreSQL's text cannot hold a NUL. An entry never does, as JSON escapes it, but a derived table's row may. */
const storable = (value: unknown): unknown => (typeof value === 'string' ? value.replaceAll('\0', '\ufffd') : value);

class Connection implements DatabaseConnection {
  /** After a timeout, a lost socket or a failover it is of no more use, and is not given back to the pool. */
  #fault: unknown;

  constructor(
    private readonly client: pg.PoolClient,
    private readonly name: string,
  ) {}

  async run(text: string, values?: unknown[]): Promise<pg.QueryResult> {
    try {
      if (this.#fault === undefined) return await this.client.query(text, values);
    } catch (error) {
      if (isLasting(error)) throw error;
      this.#fault = explained(error, this.name);
    }
    throw this.#fault;
  }

  async begin(): Promise<void> {
    const deadline = performance.now() + LOCK_WAIT_MS;
    for (;;) {
      try {
        return void (await this.client.query(BEGIN));
      } catch (error) {
        const mayWait = (error as pg.DatabaseError).code === LOCK_TIMED_OUT && performance.now() < deadline;
        if (!mayWait) throw (this.#fault = explained(error, this.name));
        await this.run(END_STALLED_HOLDER);
      }
    }
  }

  async executeQuery<Row>({ sql, parameters }: CompiledQuery): Promise<QueryResult<Row>> {
    const { rows, rowCount } = await this.run(sql, parameters.map(storable));
    return { rows: rows as Row[], numAffectedRows: BigInt(rowCount ?? 0) };
  }

  async *streamQuery<Row>(query: CompiledQuery): AsyncIterableIterator<QueryResult<Row>> {
    yield await this.executeQuery<Row>(query);
  }

  release(): void {
    this.client.release(this.#fault !== undefined);
  }
}

/** Kysely's own driver neither takes a lock as a transaction begins, nor drops a connection that has timed out. */
const driverOn = (pool: pg.Pool, name: string): Driver => ({
  init: () => Promise.resolve(),
  acquireConnection: () =>
    pool.connect().then(
      (client) => new Connection(client, name),
      (error: unknown) => {
        throw explained(error, name);
      },
    ),
  beginTransaction: (connection: Connection) => connection.begin(),
  async commitTransaction(connection: Connection) {
    if ((await connection.run('commit')).command !== 'COMMIT') throw new Error('The transaction was rolled back');
  },
  // A connection on which this fails is closed, which rolls back as well.
  rollbackTransaction: async (connection: Connection) => void (await connection.run('rollback').catch(() => undefined)),
  releaseConnection: (connection: Connection) => Promise.resolve(connection.release()),
  destroy: () => pool.end(),
});

export function connect(
  { url, name }: Address,
  { size, timeoutMs }: { size: number; timeoutMs: number },
): Kysely<Tables> {
  const pool = new pg.Pool({
    connectionString: url,
    fallback_application_name: 'trueforge-bridge',
    max: size,
    connectionTimeoutMillis: timeoutMs,
    query_timeout: timeoutMs,
    types,
  });
  // A broken connection fails its next query. Unheard, its event would end the process.
  pool.on('error', () => undefined).on('connect', (client) => client.on('error', () => undefined));
  return new Kysely({
    dialect: {
      createDriver: () => driverOn(pool, name),
      createAdapter: () => new PostgresAdapter(),
      createQueryCompiler: () => new PostgresQueryCompiler(),
      createIntrospector: (db) => new PostgresIntrospector(db),
    },
  });
}
