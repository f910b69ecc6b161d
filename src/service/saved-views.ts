import { ownershipFold } from '../adapters/models/passthrough/owners.js';
import { claimsFold } from '../adapters/trueforge/session/claims.js';
import { controlsFold } from '../core/holds/controls.js';
import { agentsFold } from '../core/holds/halt-targets.js';
import { keyringFold } from '../core/keys/keyring.js';
import { limitsFold } from '../core/limits/ledger.js';
import { ruleSetsFold } from '../core/rule-sets.js';
import { recentVerdictsFold } from '../core/pairing/recent-verdicts.js';
import { pinsFold } from '../core/pins/pins.js';
import { recentFold } from '../insights/report/recent.js';
import { ledgerFold } from '../insights/spend/ledger.js';
import { pricesFold } from '../insights/spend/prices.js';
import { spendingFold } from '../insights/spend/totals.js';
import { toolNamesFold } from '../insights/tool-names.js';
import { lossesFold } from '../journal/loss.js';
import type { AnyFold } from '../journal/rebuild.js';
import { publicKeysFold } from '../journal/signing/public-keys.js';

/**
 * Every fold that a service loads from a snapshot. `verify` checks them, `import` and `erase` rebuild them, and `archive`
 * carries them over. Archived entries cannot be folded again, so a new shape of a fold that counts needs a migration.
 */
export const SAVED_VIEWS: readonly AnyFold[] = [
  claimsFold,
  ownershipFold,
  controlsFold,
  agentsFold,
  toolNamesFold,
  keyringFold,
  ruleSetsFold,
  publicKeysFold,
  lossesFold,
  recentVerdictsFold,
  pinsFold,
  limitsFold,
  ledgerFold,
  pricesFold,
  spendingFold,
  recentFold,
];
