import { setImmediate as endOfTick, setTimeout as sleep } from 'node:timers/promises';
import { Mutex } from 'async-mutex';
import type { Kysely } from 'kysely';
import { Subject } from 'rxjs';
import type { JournalEvent } from '../events.js';
import { ConflictError, type Entry, type JournalReader, type Precondition } from '../journal.js';
import { type Backend, FencedError, type Lease, StoreAwayError } from './backend.js';
import { Continuity } from './continuity.js';
import { link, type Row, unlinkedRow } from './chain.js';
import { hashAt, Reader } from './reader.js';
import { FORMAT_VERSION, type Tables } from './schema.js';
import { Writer } from './writer.js';

/** Longer than a lease lasts: a leader that gives up has lost its term, and the next one reads the journal afresh. */
const DOUBT_MS = 5000;

export type Decide = (reader: JournalReader) => Promise<readonly JournalEvent[]>;
export type Change = (transaction: Kysely<Tables>) => Promise<readonly JournalEvent[]>;

/** One call's events. With a `lease`, they are written only if that is still current. */
interface Append {
  readonly events: readonly JournalEvent[];
  readonly rows: readonly Row[];
  readonly lease: Lease | undefined;
  readonly precondition?: Precondition;
  refusal?: Error;
}

function appendOf(events: readonly JournalEvent[], lease: Lease | undefined, precondition?: Precondition): Append {
  const rows = events.map((event) => unlinkedRow(event));
  // Found here, a bad event fails its own append and not the whole commit.
  const timeless = rows.find(({ at }) => Number.isNaN(at));
  if (timeless) throw new TypeError(`A journal event needs a time, and this ${timeless.event} lacks one`);
  return { events, rows, lease, precondition };
}

/** Groups the appends of one tick into one transaction, so that they share one flush to disk. */
export class Appender {
  readonly commits = new Subject<readonly Entry[]>();
  readonly failures = new Subject<unknown>();
  readonly continuity = new Continuity();
  readonly #writer: Writer;
  #gathering: { appends: Append[]; committed: Promise<void> } | undefined;
  readonly #committing = new Mutex();
  #closed = false;

  constructor(private readonly backend: Backend) {
    this.#writer = new Writer(backend.db);
    this.continuity.follow(this.commits, this.failures);
  }

  async append(events: readonly JournalEvent[], lease?: Lease, precondition?: Precondition): Promise<void> {
    if (events.length === 0) return;
    const append = appendOf(events, lease, precondition);
    if (!this.#gathering || this.#closed) {
      const appends: Append[] = [];
      const committed = this.#inTurn(async () => {
        await endOfTick();
        if (this.#gathering?.appends === appends) this.#gathering = undefined;
        return this.#commit(() => appends);
      });
      this.#gathering = { appends, committed };
    }
    this.#gathering.appends.push(append);
    await this.#gathering.committed;
    if (append.refusal) throw append.refusal;
  }

  appendExclusively(decide: Decide, lease?: Lease, precondition?: Precondition): Promise<void> {
    return this.transact((transaction) => decide(new Reader(this.backend, transaction)), lease, precondition);
  }

  /** Makes a change to the tables, and appends the events that it gives, both or neither. */
  async transact(change: Change, lease?: Lease, precondition?: Precondition): Promise<void> {
    let append: Append | undefined;
    // Later appends must not join a group that is ahead of this one.
    this.#gathering = undefined;
    await this.#inTurn(() =>
      this.#commit(async (transaction) => [(append = appendOf(await change(transaction), lease, precondition))]),
    );
    if (append?.refusal) throw append.refusal;
  }

  /** Refuses further appends, and resolves once the earlier ones have succeeded or failed. */
  async close(): Promise<void> {
    this.#closed = true;
    await this.#committing.waitForUnlock();
  }

  #inTurn(commit: () => Promise<void>): Promise<void> {
    if (this.#closed) return Promise.reject(new Error('The journal is closed'));
    const committed = this.#committing.runExclusive(commit);
    committed.catch((error: unknown) => this.failures.next(error));
    return committed;
  }

  async #commit(prepare: (transaction: Kysely<Tables>) => Append[] | Promise<Append[]>): Promise<void> {
    let entries: Entry[] = [];
    try {
      if (this.backend.format() < FORMAT_VERSION) await this.backend.upgrade();
      await this.backend.db.transaction().execute(async (transaction) => {
        entries = await this.#write(transaction, await prepare(transaction));
      });
    } catch (error) {
      const last = entries.at(-1);
      if (!last || !(error instanceof StoreAwayError) || !(await this.#wasCommitted(last))) throw error;
    }
    if (entries.length > 0) this.commits.next(entries);
  }

  async #write(transaction: Kysely<Tables>, appends: readonly Append[]): Promise<Entry[]> {
    const stale = new Set<Lease | undefined>();
    for (const lease of new Set(appends.map((append) => append.lease))) {
      if (lease && !(await lease.isCurrent(transaction))) stale.add(lease);
    }
    let tip = await this.#writer.tip(transaction);
    await this.continuity.check(tip, (seq) => hashAt(transaction, seq));
    const preconditions = appends.flatMap(({ precondition }) => precondition ?? []);
    const kinds = [...new Set(preconditions.flatMap(({ events }) => events))];
    const afterSeq = preconditions.reduce((least, precondition) => Math.min(least, precondition.seq()), tip.seq);
    const unseen: JournalEvent[] = [];
    if (afterSeq < tip.seq) {
      for await (const { event } of new Reader(this.backend, transaction).read({ afterSeq, events: kinds }))
        unseen.push(event);
    }
    const allowed = appends.filter((append) => {
      if (stale.has(append.lease)) append.refusal = new FencedError();
      else if (append.precondition?.holds(unseen) === false) append.refusal = new ConflictError();
      else unseen.push(...append.events.filter(({ event }) => kinds.includes(event)));
      return !append.refusal;
    });

    const linked: Row[] = [];
    const entries: Entry[] = [];
    for (const { rows, events } of allowed) {
      for (const [index, row] of rows.entries()) {
        tip = link(tip, row);
        linked.push(row);
        entries.push({ seq: row.seq, hash: row.hash, event: events[index]! });
      }
    }
    await this.#writer.insert(transaction, linked);
    return entries;
  }

  /** The reply to a commit was lost. Once the write lock is free again, that commit has either landed or never will. */
  async #wasCommitted({ seq, hash }: Entry): Promise<boolean> {
    const deadline = performance.now() + DOUBT_MS;
    do {
      try {
        return hash === (await this.backend.db.transaction().execute((transaction) => hashAt(transaction, seq)));
      } catch {
        await sleep(100);
      }
    } while (performance.now() < deadline);
    return false;
  }
}
