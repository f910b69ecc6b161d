import type { Decimal } from './decimal.js';

/** What one call would add to one of a limit's counts. */
export interface Share {
  /** The `per` value in the clear, so it must not be kept. Absent if the limit counts by session. */
  readonly per: string | undefined;
  /** `per` comes from the call's arguments, and not from who makes it. */
  readonly mayBeSecret?: boolean | undefined;
  readonly amount: Decimal;
}
