import type { Observable } from 'rxjs';
import type { Call } from '../policy/call.js';
import type { History } from '../policy/history.js';
import type { Judgement } from './judgement.js';

/** A call as it arrives, before anyone has checked that its input can be judged. */
export interface ProposedCall extends Omit<Call, 'input'> {
  readonly sessionId: string | null;
  readonly input: unknown;
  /** Why the call could not be read, if it could not. Such a call is denied. */
  readonly fault?: string;
}

/** The gate with one rule set: what the daemon, `replay` and the SDK all ask. */
export interface Gatekeeper {
  /** Whether a verdict can depend on earlier calls. */
  readonly usesHistory: boolean;
  /** Rules alone. It never throws: doubt is a denial. */
  byRules(call: ProposedCall, history: History): Judgement;
  /** Present when there is a hook gate. Puts to it a call that the rules did not deny. Emits once, and never errors. */
  readonly byHookGate?: (call: ProposedCall, soFar: Judgement) => Observable<Judgement>;
}
