import { contractOf } from '../contracts/index.js';
import type { Transcript } from '../transcript/transcript.js';

/** The bridge does not take up a pause, or follow a running turn, that has been still for this long. */
export const STALE_AFTER_MS = 24 * 60 * 60 * 1000;
/** An open stream proves nothing: its turn may have been replaced, or its server may have died. */
export const SILENCE_MS = 5000;
export const SLOWEST_MS = 30_000;

const POLL_MS = { fastest: 100, slowest: 2000 };
/** A running turn that has been still for this long was most likely left behind by a crash. */
const ABANDONED_AFTER_MS = 10 * 60 * 1000;
/** On a hosted server the sessions list can change this long before the new turn's events can be read. */
export const FEED_LEAD_MS = 2000;

export interface Situation {
  readonly transcript: Pick<Transcript, 'turn' | 'lastEventAt'>;
  readonly now: number;
  /** When the sessions list last showed a change. */
  readonly changedAt: number;
  /** When a read last found new events. */
  readonly newsAt: number;
  readonly streamIsDown: boolean;
}

const clamp = (value: number, low: number, high: number): number => Math.min(high, Math.max(low, value));

const isStale = ({ transcript: { lastEventAt }, now }: Situation): boolean =>
  lastEventAt > 0 && now - lastEventAt > STALE_AFTER_MS;

/** The turn that can change without the sessions list saying so, if there is one. */
export function turnToFollow(situation: Situation): string | undefined {
  const { turn } = situation.transcript;
  const isLive =
    turn.status === 'running' ? !isStale(situation) : turn.status === 'waiting' && contractOf(turn).keepsTurn;
  return isLive ? turn.id : undefined;
}

/** Why this session keeps the bridge from being ready, if it does. */
export const unknownShapeOf = (situation: Situation): string | undefined =>
  isStale(situation) ? undefined : situation.transcript.turn.unknownShape;

/** How long a session may go without a read, if no hint comes. Infinity means that it is idle. */
export function nextReadMs(situation: Situation): number {
  const { transcript, now, changedAt, newsAt, streamIsDown } = situation;
  const sinceChange = now - changedAt;
  const afterChange =
    sinceChange < FEED_LEAD_MS ? Math.min(3 * sinceChange + 100, FEED_LEAD_MS - sinceChange) : Infinity;
  if (turnToFollow(situation) === undefined) return unknownShapeOf(situation) ? SLOWEST_MS : afterChange;

  const quietMs = now - newsAt;
  const isPatient = transcript.turn.status === 'waiting' || quietMs > ABANDONED_AFTER_MS;
  const following = streamIsDown
    ? clamp(quietMs / 4, POLL_MS.fastest, isPatient ? SLOWEST_MS : POLL_MS.slowest)
    : clamp(quietMs, SILENCE_MS, isPatient ? SLOWEST_MS : SILENCE_MS);
  // A change that has shown nothing yet may be a new turn, of which the old one's stream will say nothing.
  return newsAt < changedAt ? Math.min(following, afterChange) : following;
}
