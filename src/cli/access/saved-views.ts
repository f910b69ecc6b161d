import { controlsFold } from '../../control/controls.js';
import type { AnyFold } from '../../journal/rebuild.js';
import { keyringFold } from '../../keys/keyring.js';
import { recentFold } from '../../report/recent.js';
import { proxiedFold } from '../../session/pairing.js';
import { ledgerFold } from '../../spend/ledger.js';
import { pricesFold } from '../../spend/prices.js';
import { spendingFold } from '../../spend/totals.js';

/** Every fold that a service loads from a snapshot. `verify` checks them, and `import` rebuilds them. */
export const SAVED_VIEWS: readonly AnyFold[] = [
  controlsFold,
  keyringFold,
  proxiedFold,
  ledgerFold,
  pricesFold,
  spendingFold,
  recentFold,
];
