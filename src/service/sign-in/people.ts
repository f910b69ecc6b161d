import type { Actor } from '../../journal/control-events.js';
import type { SignInRole, SignInSettings } from '../settings/sign-in-settings.js';
import { SignInError } from './failures.js';
import type { Claims } from './provider.js';

const isName = (value: unknown): value is string => typeof value === 'string' && value.trim() !== '';

/** The strongest that any of the groups has. */
export const roleOf = ({ groups = [] }: Actor, { roles }: SignInSettings): SignInRole | undefined =>
  roles.find(([, mapped]) => groups.some((group) => mapped.includes(group.toLowerCase())))?.[0];

/** The person is the user claim, as at TrueForge. A verified address, if there is one, is what others are shown. */
export function actorIn(claims: Claims, settings: SignInSettings): Actor {
  const { userClaim, groupsClaim } = settings;
  // Whoever could choose their own address could pass for someone else.
  const known: Claims = String(claims.email_verified) === 'false' ? { ...claims, email: undefined } : claims;
  const member = known[userClaim];
  if (!isName(member)) throw new SignInError('no_name', `There is no usable "${userClaim}" claim.`);
  const name = isName(known.email) ? known.email : member;
  const groups = [known[groupsClaim]].flat().filter(isName);
  const actor: Actor = { name, via: 'sso', ...(name !== member && { member }), groups };
  if (roleOf(actor, settings)) return actor;
  throw new SignInError(
    'no_group',
    `${name} has no group with a role. The "${groupsClaim}" claim holds ${groups.length}.`,
  );
}
