import type { Ruling } from '../../journal/events.js';
import type { GuardedCall } from './call.js';

/** What a `Gate` puts its calls to: the rules in this process, or a running bridge. */
export interface Judge {
  decide(call: GuardedCall): Promise<Ruling>;
  /** Whether a halt or the rules would deny the call now. It records nothing. */
  denies(call: GuardedCall): Promise<boolean>;
  recordOutcome(call: GuardedCall, ok: boolean): void;
  withdraw(call: GuardedCall): void;
  ready(): Promise<void>;
  flush(): Promise<void>;
  close(): Promise<void>;
}
