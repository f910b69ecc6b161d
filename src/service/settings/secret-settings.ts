import type { VaultOptions } from '../../core/secrets/vault.js';
import { oneOf } from '../../policy/suggest.js';
import { SECRET_KINDS } from '../../scanning/secrets/find-secrets.js';
import { messageOf, UserError } from '../../util/errors.js';
import { variable } from './environment.js';

const SETTING = 'BRIDGE_SECRETS';

/** What is done with each kind of secret that a model would be sent, from a list such as `card=pass, private_key=refuse`. */
export function secretHandling(): VaultOptions['handling'] {
  const handling: VaultOptions['handling'] = {};
  for (const item of variable(SETTING)
    ?.replace(/\s*=\s*/g, '=')
    .match(/[^\s,]+/g) ?? []) {
    try {
      const [name, choice, ...more] = item.split('=');
      if (!name || !choice || more.length > 0) throw new Error(`"${item}" is not of the form card=pass.`);
      const kind = oneOf(name, SECRET_KINDS);
      if (kind in handling) throw new Error(`It names ${kind} twice.`);
      handling[kind] = oneOf(choice, ['mask', 'refuse', 'pass'] as const);
    } catch (error) {
      throw new UserError(`${SETTING}: ${messageOf(error)}`);
    }
  }
  return handling;
}
