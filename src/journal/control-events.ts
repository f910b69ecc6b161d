import type { Quorum } from '../policy/quorum.js';

/**
 * Who did something by hand: a named key, someone who has signed in, a TrueForge chat's user, the operator's token, a
 * user of the store, Intutic's review queue, the library's `onHold` or whoever a coding agent asked.
 */
export interface Actor {
  readonly name: string;
  readonly via: 'key' | 'sso' | 'chat' | 'token' | 'store' | 'review_queue' | 'library' | 'keyboard';
  /** The person who holds a key, where that is not the key's name. */
  readonly member?: string;
  readonly groups?: readonly string[];
}

/** Undefined for a way in that anybody might have used. */
export const personOf = ({ name, via, member = name }: Actor): string | undefined =>
  via === 'key' || via === 'sso' || via === 'chat' ? member : undefined;

/** Someone who signs in goes by their address, as the provider's id for them may mean nothing to a reader. */
export const actorName = ({ name, via, member = name }: Actor): string => (via === 'sso' ? name : member);

export const samePerson = (one: string | undefined, other: string | undefined): boolean =>
  one !== undefined && one.toLowerCase() === other?.toLowerCase();

/** For a reason or a note that a person types. */
export const MAX_REASON_LENGTH = 2000;

/** Who did something by hand, and when. */
export interface Stamp {
  readonly at: string;
  readonly by: Actor;
}

/** A person's word on a hold. The verdict that settles it follows, once the call has been checked again. */
export interface HoldDecision extends Stamp {
  readonly event: 'hold_decision';
  readonly session_id: string;
  readonly hold_id: string;
  /** The arguments that the decision covers. */
  readonly input_hash: string;
  readonly approved: boolean;
  readonly reason?: string;
  /** On the approval that completes a hold's quorums: all who approved, in order. */
  readonly approved_by?: readonly Actor[];
}

/** One person's approval of a hold that needs more. */
export interface HoldApproval extends Omit<HoldDecision, 'event' | 'approved' | 'approved_by'> {
  readonly event: 'hold_approval';
  readonly approved: true;
  readonly still_needed: readonly Quorum[];
}

/** With neither `session_id` nor `agent`, it covers everything. */
export interface Halt extends Stamp {
  readonly event: 'halt' | 'unhalt';
  readonly session_id?: string;
  readonly agent?: string;
  readonly reason?: string;
  /** It takes the place of a halt that someone else had set, so only an admin can lift it. */
  readonly shared?: true;
}

/** From here on, a call that the daemon sees may have been judged by a model proxy already. */
export interface ProxyStarted {
  readonly event: 'proxy_started';
  readonly at: string;
}

export type ControlEvent = HoldDecision | HoldApproval | Halt | ProxyStarted;
