import type { Kysely } from 'kysely';
import { UserError } from '../../util/errors.js';
import { loadFold } from '../fold.js';
import { type Position, type RetentionEvent, REWRITES } from '../retention-events.js';
import { journalPublicKey, PublicKeys, publicKeysFold } from '../signing/public-keys.js';
import type { Signer } from '../signing/signer.js';
import type { Backend, Lease } from './backend.js';
import { CarriedHash, carriedStates, type Cut } from './carried.js';
import { isAuthenticRecord, signedText } from './chain-check.js';
import { carriedEntries, importedRecords } from './export.js';
import type { Store } from './open.js';
import { leaveRoom } from './pace.js';
import { Reader } from './reader.js';
import type { Tables } from './schema.js';
import { dropSnapshotsBefore } from './snapshots.js';

const LEASE = 'rewrite';

/** Another `archive` or `erase` is at work on the store. */
export class RewriteUnderWay extends UserError {}

export async function carriedHash(backend: Backend, cut: Cut): Promise<string> {
  const hash = new CarriedHash(cut.through);
  for await (const states of carriedStates(backend, cut.through.seq)) states.forEach((state) => hash.addState(state));
  for await (const links of carriedEntries(backend, cut)) links.forEach((link) => hash.addEntry(link));
  return hash.digest();
}

/** The right to change what is stored. One process has it at a time, and each change commits with its signed record. */
export class Rewriter {
  readonly backend: Backend;

  private constructor(
    readonly store: Store,
    private readonly lease: Lease,
    private readonly signer: Signer | undefined,
  ) {
    this.backend = store.rewriting.backend;
  }

  static async run<T>(store: Store, signer: Signer | undefined, work: (rewriter: Rewriter) => Promise<T>): Promise<T> {
    if (!signer && (await loadFold(store, publicKeysFold)).state.length > 0) {
      throw new UserError('The journal is signed, and so must this change be. Set BRIDGE_SIGNING_KEY.');
    }
    const lease = await store.lease(LEASE);
    if (!lease)
      throw new RewriteUnderWay(`An archive or an erasure is under way on ${store.name}. Try again after it.`);
    try {
      await store.rewriting.backend.upgrade();
      if (signer) await journalPublicKey(store, signer);
      return await work(new Rewriter(store, lease, signer));
    } finally {
      await lease.release();
    }
  }

  /** One short transaction, after which other writers get their turn. */
  step(change: (transaction: Kysely<Tables>) => Promise<unknown>): Promise<void> {
    return leaveRoom(() =>
      this.store.rewriting.transact((transaction) => change(transaction).then(() => []), this.lease),
    );
  }

  commit(record: RetentionEvent, change: (transaction: Kysely<Tables>) => Promise<unknown>): Promise<void> {
    const signed = { ...record, ...this.signer?.sign(record.event, signedText(record)) };
    return leaveRoom(() =>
      this.store.rewriting.transact(async (transaction) => {
        await change(transaction);
        await dropSnapshotsBefore(transaction, (await new Reader(this.backend, transaction).headSeq()) + 1);
        return [signed];
      }, this.lease),
    );
  }

  /** The earlier records that count, oldest first. A new one must not vouch for what those do not. */
  async *records(): AsyncGenerator<RetentionEvent> {
    const keys = new PublicKeys();
    for await (const { event } of this.store.read({ events: ['signing_key', ...REWRITES] })) {
      keys.see(event);
      if (event.event !== 'signing_key' && isAuthenticRecord(event as RetentionEvent, keys))
        yield event as RetentionEvent;
    }
    yield* (await importedRecords(this.backend)).filter((record) => isAuthenticRecord(record, keys));
  }

  /** The hash of what is carried over, once it has proved to be as the records say. */
  async checkCarried(cut: Cut): Promise<Position> {
    let recorded: Position | undefined;
    for await (const { carried } of this.records()) if (carried?.seq === cut.through.seq) recorded = carried;
    if (recorded?.hash === (await carriedHash(this.backend, cut))) return recorded;
    throw new UserError('What the store carries over from its archived entries was altered. Restore it from a backup.');
  }
}
