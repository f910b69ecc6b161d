import type { Stamp } from '../control-events.js';

/** What a signed record carries. */
export interface Signature {
  /** An Ed25519 key, as the base64 line of its PEM file. */
  readonly public_key: string;
  /** Base64. */
  readonly signature: string;
}

/** From here on, this key may sign. Only its public half is ever stored. */
export interface SigningKeyAdded {
  readonly event: 'signing_key';
  readonly at: string;
  readonly public_key: string;
}

/** Says that the journal had this many entries, and that the last had the hash `head`. As an entry, it signs the one before it. */
export interface Checkpoint extends Signature {
  readonly event: 'checkpoint';
  readonly at: string;
  readonly entries: number;
  readonly head: string;
}

/** Entries are gone or damaged. Nothing is approved from here until a `loss_accepted`. */
export interface LossFound {
  readonly event: 'loss_found';
  readonly at: string;
  /** A sentence. */
  readonly cause: string;
  /** How far the journal had come, where its end was lost. */
  readonly entries?: number;
  readonly head?: string;
}

/** An operator has chosen to go on with what is left. It is signed unless the process had no key. */
export interface LossAccepted extends Stamp, Partial<Signature> {
  readonly event: 'loss_accepted';
  readonly reason: string;
  readonly losses: readonly Omit<LossFound, 'event'>[];
}

export type SigningEvent = SigningKeyAdded | Checkpoint | LossFound | LossAccepted;
