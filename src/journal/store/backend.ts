import type { Kysely, RawBuilder } from 'kysely';
import type { Observable } from 'rxjs';
import { UserError } from '../../util/errors.js';
import type { Tables } from './schema.js';

/** How long a transaction waits for the write lock. */
export const LOCK_WAIT_MS = 5000;

/** The database cannot be reached for now. Trying again later may succeed. */
export class StoreAwayError extends UserError {
  readonly statusCode = 503;
}

export class FencedError extends Error {
  constructor() {
    super('This replica no longer holds the lease');
  }
}

/** The sole right, among the processes that share a store, to do one named job. */
export interface Lease {
  /** Asks no database, so it can be called just before an act that cannot be undone. */
  isHeld(): boolean;
  /** Emits if the lease lapses or is taken over, also to a late subscriber. */
  readonly lost: Observable<unknown>;
  /** The store's own word. Asked inside a transaction, it stays true until that ends. */
  isCurrent(transaction: Kysely<Tables>): Promise<boolean>;
  /** Never rejects: a lease that cannot be given back runs out. */
  release(): Promise<void>;
}

export interface Reclaiming {
  /** Also overwrite what is left of deleted rows. */
  readonly wipe: boolean;
  /** Rewrite the whole store if nothing less will do, however long writers must wait. */
  readonly compact: boolean;
}

/** False for what could not be done. */
export interface Reclaimed {
  readonly shrunk: boolean;
  readonly wiped: boolean;
}

/** Up to this size, rewriting a whole store holds up its writers for only a moment. */
export const SMALL_STORE_BYTES = 32 * 2 ** 20;

export type StoredText = ArrayBuffer | string;

/** All that differs between SQLite and PostgreSQL. In both, a transaction takes the one write lock as it begins. */
export interface Backend {
  readonly db: Kysely<Tables>;
  /** Fit for a message: it holds no password. */
  readonly name: string;
  /** Whether processes on several machines can share it. */
  readonly replicated: boolean;
  readonly format: () => number;
  /** Brings the store to today's format. */
  readonly upgrade: () => Promise<void>;
  /** The operator for LIKE in any case. */
  readonly like: 'like' | 'ilike';
  /** Selects text in a form that arrives whole, whatever was written there. */
  readonly text: (expression: RawBuilder<unknown>) => RawBuilder<StoredText>;
  /** `integer`, `text` or `null`, if a column holds what it should. */
  typeOf(column: string): RawBuilder<string>;
  isDamage(error: unknown): boolean;
  /** Puts a refusal by the database into words for the user, and leaves any other error as it is. */
  explain(error: unknown): unknown;
  /** What the database's own check of its tables and indexes finds. */
  findDamage(): Promise<string | undefined>;
  /** Runs one long transaction that adds many entries. */
  bulkLoad<T>(load: (transaction: Kysely<Tables>) => Promise<T>): Promise<T>;
  /** Gives the space of deleted rows back to the system, as far as it can without holding up writers. */
  reclaim(options: Reclaiming): Promise<Reclaimed>;
  /** Undefined if another process holds it. */
  lease(name: string): Promise<Lease | undefined>;
  close(wasWritten: boolean): Promise<void>;
}
