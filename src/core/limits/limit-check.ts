import { createHmac } from 'node:crypto';
import type { Charge, Ruling } from '../../journal/events.js';
import type { Judgement } from '../../policy/judgement.js';
import { type Decimal, decimalOf, decimalText } from '../../policy/limits/decimal.js';
import type { Claim, Explanation } from '../../policy/policy.js';
import { judgeWithLimits } from '../judge.js';
import { lacksRoom, type LimitLedger, MAX_COUNTS, shareOf, usedOf } from './ledger.js';

const NO_LEDGER = 'this part of the bridge keeps no counts';
const NO_ROOM = `it has no window, and already counts ${MAX_COUNTS} values`;
const LAPSED = 'it was not counted while it waited, as when the rules have changed. Propose it again';

export interface CheckContext {
  /** With none, no call that a limit counts is let through. */
  readonly ledger: LimitLedger | undefined;
  readonly key: Buffer | undefined;
  /** Names the session, for limits that count by it. */
  readonly session: string;
  readonly now: number;
  /** The claims of a session that the ledger does not know. Limits by session then count these, and charge nothing. */
  readonly sessionClaims?: (() => readonly Claim[]) | undefined;
}

export interface CheckedCall {
  readonly claims: readonly Claim[];
  /** The ids under which the ledger may have this very call already. */
  readonly ids?: readonly string[];
  /** It has waited, so it may go on only in the place that it took then. */
  readonly hasWaited?: boolean;
}

const nameOf = ({ limit, per }: Charge): string => `${per} ${limit}`;

const distinct = (charges: readonly Charge[]): Charge[] =>
  charges.filter((charge, at) => charges.findIndex((other) => nameOf(charge) === nameOf(other)) === at);

const sum = (amounts: readonly (Decimal | undefined)[]): Decimal =>
  amounts.reduce<Decimal>((total, amount = 0n) => total + amount, 0n);

/** Says whether calls fit their limits, each with those that it has admitted before in view. It changes no count. */
export class LimitCheck {
  /** By `nameOf` their count, the sum of what it has admitted. */
  readonly #admitted = new Map<string, Decimal>();

  constructor(private readonly context: CheckContext) {}

  /** What a call that runs is charged. */
  chargesOf(claims: readonly Claim[]): Charge[] {
    return distinct(claims.filter((claim) => this.#isInLedger(claim)).map((claim) => this.#chargeOf(claim)));
  }

  /** What each claim's rule makes of the call. */
  explain(call: CheckedCall): Explanation[] {
    return call.claims.map((claim) => claim.explain(this.#countOf(claim, call)));
  }

  /** Adds the limits' word to a judgement, and its charges unless it is then a denial. */
  admit(call: CheckedCall, soFar: Judgement): Ruling {
    if (soFar.decision === 'deny') return soFar;
    const explanations = this.explain(call);
    const judgement = judgeWithLimits(
      soFar,
      explanations.flatMap(({ match }) => match ?? []),
    );
    if (judgement.decision === 'deny') return judgement;
    // A rule in shadow counts what it would have let through.
    const fitting = call.claims.filter((_, at) => !explanations[at]!.match);
    for (const charge of distinct(fitting.map((claim) => this.#chargeOf(claim))))
      this.#admitted.set(nameOf(charge), sum([this.#admitted.get(nameOf(charge)), decimalOf(charge.amount)]));
    const charges = this.chargesOf(fitting);
    return charges.length > 0 ? { ...judgement, charges } : judgement;
  }

  #isInLedger({ per }: Claim): boolean {
    return per !== undefined || !this.context.sessionClaims;
  }

  #chargeOf({ limit, per, mayBeSecret, amount, windowMs }: Claim): Charge {
    const { key = '', session } = this.context;
    return {
      limit,
      // Who calls is in the record anyway, and their count must outlast a change of the token.
      per: createHmac('sha256', mayBeSecret ? key : '')
        .update(JSON.stringify([limit, per ?? session]))
        .digest('hex')
        .slice(0, 32),
      amount: decimalText(amount),
      ...(windowMs !== undefined && { window_ms: windowMs }),
      ...(per === undefined && { by_session: true }),
    };
  }

  #countOf(claim: Claim, { ids = [], hasWaited }: CheckedCall): Parameters<Claim['explain']>[0] {
    const { ledger, now, sessionClaims } = this.context;
    if (!ledger) return { fault: NO_LEDGER };
    const charge = this.#chargeOf(claim);
    const beside = this.#admitted.get(nameOf(charge)) ?? 0n;
    if (!this.#isInLedger(claim))
      return { used: beside + sum(sessionClaims!().map(({ limit, amount }) => (limit === claim.limit ? amount : 0n))) };

    if (lacksRoom(ledger, charge)) return { fault: NO_ROOM };
    const own = ids.map((id) => shareOf(ledger, id, charge, now));
    const count = { used: beside + usedOf(ledger, charge, now) - sum(own) };
    const hasLapsed = hasWaited && own.every((share) => share === undefined);
    return hasLapsed && !claim.explain(count).match ? { fault: LAPSED } : count;
  }
}
