import type { Stamp } from './control-events.js';
import type { Signature } from './signing/events.js';

/** One entry's place in the chain. */
export interface Position {
  readonly seq: number;
  readonly hash: string;
}

/** A record of the only changes that are ever made to stored entries. It is signed wherever the journal is. */
interface Rewrite extends Stamp, Partial<Signature> {
  /** What the store carries over from archived entries once this change is made, if it has any. */
  readonly carried?: Position;
}

/** Entries were erased. It says nothing of what was searched for, nor of what they held. */
export interface Erasure extends Rewrite {
  readonly event: 'erasure';
  readonly selector: 'session' | 'user' | 'text';
  readonly reason: string;
  /** Each `hash` is of what remains of that entry. */
  readonly entries: readonly Position[];
}

/** The entries after one position, up to another, were moved to a file. */
export interface Archive extends Rewrite {
  readonly event: 'archive';
  readonly before: string;
  readonly after: Position;
  readonly through: Position;
  /** Of what remains of the file's erased entries, which the chain alone does not fix. */
  readonly erased_hash: string;
}

export type RetentionEvent = Erasure | Archive;

export const REWRITES: readonly RetentionEvent['event'][] = ['erasure', 'archive'];

export const isRewrite = (event: { readonly event: string }): event is RetentionEvent =>
  event.event === 'erasure' || event.event === 'archive';

/** Any event can be erased, and then has `erased: true`. */
export const isErased = (event: object): boolean => 'erased' in event && event.erased === true;
