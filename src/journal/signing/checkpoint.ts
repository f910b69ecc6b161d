import type { Entry } from '../journal.js';
import type { Checkpoint, LossAccepted, Signature } from './events.js';
import { isSigned, type Signer } from './signer.js';

type Unsigned<Event> = Omit<Event, keyof Signature>;

const textOf = (event: Unsigned<Checkpoint> | Unsigned<LossAccepted>): string =>
  event.event === 'checkpoint'
    ? `${event.entries}\n${event.head}\n${event.at}`
    : JSON.stringify([event.at, event.by, event.reason, event.losses]);

export function signCheckpoint(signer: Signer, { seq, hash }: Pick<Entry, 'seq' | 'hash'>): Checkpoint {
  const checkpoint = { event: 'checkpoint', at: new Date().toISOString(), entries: seq, head: hash } as const;
  return { ...checkpoint, ...signer.sign(checkpoint.event, textOf(checkpoint)) };
}

export const signAcceptance = (signer: Signer | undefined, acceptance: Unsigned<LossAccepted>): LossAccepted => ({
  ...acceptance,
  ...signer?.sign(acceptance.event, textOf(acceptance)),
});

/** Whether it is as the key that it names signed it. */
export function isAuthentic(event: Checkpoint | LossAccepted): boolean {
  const { public_key = '', signature = '' } = event;
  return isSigned(event.event, textOf(event), { public_key, signature });
}
