/** Who did something by hand: a named key, the operator's token, a user of the store, Intutic's review queue or the library's `onHold`. */
export interface Actor {
  readonly name: string;
  readonly via: 'key' | 'token' | 'store' | 'review_queue' | 'library' | 'keyboard';
}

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
}

/** With neither `session_id` nor `agent`, it covers everything. */
export interface Halt extends Stamp {
  readonly event: 'halt' | 'unhalt';
  readonly session_id?: string;
  readonly agent?: string;
  readonly reason?: string;
}

/** From here on, a call that the daemon sees may have been judged by a model proxy already. */
export interface ProxyStarted {
  readonly event: 'proxy_started';
  readonly at: string;
}

export type ControlEvent = HoldDecision | Halt | ProxyStarted;
