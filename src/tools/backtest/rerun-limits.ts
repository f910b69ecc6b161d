import { claimsOf } from '../../core/judge.js';
import { earlierIds } from '../../core/limits/ledger.js';
import { LimitCheck } from '../../core/limits/limit-check.js';
import { MemoryLimits } from '../../core/limits/limits.js';
import { scopeOf } from '../../core/sessions/session-log.js';
import {
  type Finished,
  NO_SESSION,
  type Observed,
  pairedCallOf,
  type Ruling,
  type Verdict,
} from '../../journal/events.js';
import type { Judgement, ProposedCall } from '../../policy/judgement.js';
import type { Policy } from '../../policy/policy.js';

/** The journal does not say which of the proxy's requests with no session belong together. */
const sessionOf = (event: Verdict | Observed): string =>
  event.session_id === NO_SESSION ? event.turn_id : scopeOf(event) + event.session_id;

/** The counts of one rule set's limits, as they would have gone. What was really charged plays no part. */
export class RerunLimits {
  readonly #limits = new MemoryLimits();

  constructor(private readonly policy: Policy) {}

  /** Adds the limits' word to a call's first judgement, and counts the call if it goes on. */
  judge(event: Verdict | Observed, call: ProposedCall, soFar: Judgement): Judgement {
    // These very rules saw more of the call then, and of whose count it is.
    const stands = soFar === event && event.policy_hash === this.policy.hash;
    const { ledger, key } = this.#limits;
    const check = new LimitCheck({ ledger, key, session: sessionOf(event), now: call.now ?? 0 });
    const claims = claimsOf(this.policy, call);
    const ids = earlierIds(event, pairedCallOf(event));
    const { charges, ...judgement }: Ruling = stands
      ? { ...soFar, charges: check.chargesOf(claims) }
      : check.admit({ claims, ids }, soFar);
    const { decision } = judgement;
    // A call that ran unasked counts whatever the rules say of it.
    this.#limits.note(
      event.event === 'observed' ? { ...event, charges: check.chargesOf(claims) } : { ...event, decision, charges },
    );
    return stands || (soFar === event && decision === event.decision) ? soFar : judgement;
  }

  /** Takes in how a hold or a call ended. */
  follow(event: Verdict | Finished): void {
    this.#limits.note(event.event === 'verdict' ? { ...event, charges: undefined } : event);
  }
}
