import type { RuleInfo } from '../policy.js';
import type { Check } from './check.js';
import type { Scope } from './scope.js';

/** A check, with where it was written and for whom. */
export interface Rule extends RuleInfo {
  /** The key that made it, or `remote`. */
  readonly key: string;
  readonly check: Check;
  readonly scope: Scope;
  /** The author's words, if there are any. */
  readonly reason: string | undefined;
  /** The pack that it is from. Its file and line are then those of the `packs` key. */
  readonly pack?: string;
  /** Set on a rule that is a best guess at a line that could not be read. */
  readonly standIn: boolean;
}
