import type { Kysely } from 'kysely';
import type { Observable } from 'rxjs';
import type { BatchReader, Entry, Journal, Snapshot } from '../journal.js';
import { Appender, type Change } from './appender.js';
import type { Backend, Lease } from './backend.js';
import type { Continuity } from './continuity.js';
import { readCut } from './carried.js';
import { exportLines } from './export.js';
import type { Imported } from './import.js';
import { isPostgres, storePath } from './location.js';
import { Reader } from './reader.js';
import { loadCarried, loadSnapshot, saveSnapshot } from './snapshots.js';
import { openSqlite } from './sqlite.js';
import { type Inspect, type Verification, verifyChain } from './verify.js';

export { NoJournal } from './format.js';

/** The lease of the one process that may answer pauses. */
export const DAEMON_LEASE = 'daemon';

export interface Rewriting {
  readonly backend: Backend;
  readonly transact: (change: Change, lease: Lease) => Promise<void>;
}

export interface Store extends Journal, BatchReader, Pick<Backend, 'name' | 'replicated' | 'lease' | 'explain'> {
  /** What this process has committed, and why its other commits failed. */
  readonly commits: Observable<readonly Entry[]>;
  readonly failures: Observable<unknown>;
  /** Refuses every append once an entry that this process has seen is gone. */
  readonly continuity: Continuity;
  /** The last entry that has been archived, or 0. */
  archivedSeq(): Promise<number>;
  /** The latest time among the archived entries, if there are any. */
  archivedUntil(): Promise<Date | undefined>;
  /** A view's state as of the last archived entry. */
  loadCarried<State>(name: string): Promise<Snapshot<State> | undefined>;
  /** For `erase` and `archive`, which alone change what is stored. */
  readonly rewriting: Rewriting;
  /** The same journal, but an append is refused unless the lease is current as it commits. */
  fencedBy(lease: Lease): Journal;
  /** For tables that a fold keeps beside the journal. They are no part of the format, and can always be rebuilt. */
  derived<DerivedTables>(): Kysely<DerivedTables>;
  /** Checks the chain. `keptHead` is a head hash that was kept elsewhere, and must still be in it. */
  verify(keptHead?: string, inspect?: Inspect): Promise<Verification>;
  /** The journal as lines of JSON, in batches. */
  export(): AsyncIterable<string[]>;
  /** Takes what `export` gave. `name` says in messages where that came from. */
  import(name: string, batches: AsyncIterable<string[]>): Promise<Imported>;
  /** Waits for the appends already made, and gives back its leases. */
  close(): Promise<void>;
}

/** Without `create`, a missing journal is a UserError and nothing is made. */
async function openBackend(location: string, create: boolean): Promise<Backend> {
  if (!isPostgres(location)) return openSqlite(storePath(location), create);
  return (await import('./postgres.js')).openPostgres(location, create);
}

/** Opens the journal at a SQLite path or a PostgreSQL URL. */
export async function openJournal(location: string, { create }: { create: boolean }): Promise<Store> {
  const backend = await openBackend(location, create);
  const reader = new Reader(backend);
  const appender = new Appender(backend);
  const leases = new Map<string, Lease>();
  let wasWritten = false;
  let closed: Promise<void> | undefined;
  appender.commits.subscribe(() => (wasWritten = true));

  const journalUnder = (lease?: Lease): Journal => ({
    append: (events, precondition) => appender.append(events, lease, precondition),
    appendExclusively: (decide, precondition) => appender.appendExclusively(decide, lease, precondition),
    read: (filter) => reader.read(filter),
    page: (filter, at) => reader.page(filter, at),
    head: () => reader.head(),
    loadSnapshot: (name) => loadSnapshot(backend, name),
    async saveSnapshot(name, { seq, state }) {
      // A state that was made from lost entries would be tied to those that have taken their place.
      appender.continuity.refuseIfLost();
      await saveSnapshot(backend.db, { name, seq, state });
    },
  });

  async function close(): Promise<void> {
    await appender.close();
    await Promise.all([...leases.values()].map((lease) => lease.release()));
    await backend.close(wasWritten);
  }

  return {
    ...journalUnder(),
    name: backend.name,
    replicated: backend.replicated,
    explain: (error) => backend.explain(error),
    commits: appender.commits,
    failures: appender.failures,
    continuity: appender.continuity,
    headSeq: () => reader.headSeq(),
    readBatches: (filter) => reader.readBatches(filter),
    archivedSeq: async () => (await readCut(backend))?.through.seq ?? 0,
    archivedUntil: () => readCut(backend).then((cut) => cut && new Date(Number(cut.through.latest_at))),
    loadCarried: (name) => loadCarried(backend, name),
    rewriting: { backend, transact: (change, lease) => appender.transact(change, lease) },
    fencedBy: journalUnder,
    async lease(name) {
      const lease = await backend.lease(name);
      if (lease) leases.set(name, lease);
      return lease;
    },
    derived: <DerivedTables>() => backend.db as unknown as Kysely<DerivedTables>,
    verify: (keptHead, inspect) => verifyChain(backend, keptHead, inspect),
    export: () => exportLines(backend),
    async import(name, batches) {
      wasWritten = true;
      return (await import('./import.js')).importLines(backend, name, batches);
    },
    close: () => (closed ??= close()),
  };
}
