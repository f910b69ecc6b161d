import { isLoopback } from '../../util/loopback.js';
import { UserError } from '../../util/errors.js';
import { baseUrlOf } from '../../util/http/settings.js';
import { integerVariable, MAX_MS, requiredVariable, variable } from './environment.js';

/** The strongest first. */
const ROLES = ['admin', 'approve', 'read'] as const;
export type SignInRole = (typeof ROLES)[number];

export interface SignInSettings {
  readonly issuer: URL;
  readonly clientId: string;
  readonly clientSecret: string | undefined;
  readonly scopes: string;
  readonly userClaim: string;
  readonly groupsClaim: string;
  /** The groups that get each role, in lower case. */
  readonly roles: readonly (readonly [SignInRole, readonly string[]])[];
  readonly sessionMs: number;
  readonly publicUrl: string;
}

/** Where people's browsers reach the console. */
export function publicUrl(): string | undefined {
  const text = variable('BRIDGE_PUBLIC_URL');
  return text && baseUrlOf('BRIDGE_PUBLIC_URL', text);
}

const listIn = (name: string): string[] =>
  (variable(name) ?? '').split(',').flatMap((item) => item.trim().toLowerCase() || []);

function issuerIn(text: string): URL {
  const issuer = URL.canParse(text) ? new URL(text) : undefined;
  const isLocal = issuer?.protocol === 'http:' && isLoopback(issuer.hostname.replace(/^\[|\]$/g, ''));
  if (issuer && (issuer.protocol === 'https:' || isLocal)) return issuer;
  throw new UserError('BRIDGE_OIDC_ISSUER must be an https:// URL, unless it is on this machine.');
}

/** Undefined if there is no single sign-on. */
export function signInSettings(): SignInSettings | undefined {
  if ((variable('BRIDGE_OIDC_ISSUER') ?? variable('BRIDGE_OIDC_CLIENT_ID')) === undefined) return undefined;
  const issuer = issuerIn(requiredVariable('BRIDGE_OIDC_ISSUER', "Set it to your identity provider's issuer URL."));
  const roles = ROLES.map((role) => [role, listIn(`BRIDGE_OIDC_${role.toUpperCase()}_GROUPS`)] as const);
  if (roles.every(([, groups]) => groups.length === 0)) {
    throw new UserError(
      'Nobody could sign in. Name some groups in BRIDGE_OIDC_APPROVE_GROUPS, or in its like for ADMIN or READ.',
    );
  }
  requiredVariable(
    'BRIDGE_PUBLIC_URL',
    "Sign-in returns there. Set it to the console's address, as browsers reach it.",
  );
  return {
    issuer,
    clientId: requiredVariable('BRIDGE_OIDC_CLIENT_ID', "Set it to the bridge's client id at your identity provider."),
    clientSecret: variable('BRIDGE_OIDC_CLIENT_SECRET'),
    scopes: [...new Set(['openid', ...(variable('BRIDGE_OIDC_SCOPES') ?? 'profile email').split(/[\s,]+/)])].join(' '),
    userClaim: variable('BRIDGE_OIDC_USER_CLAIM') ?? 'sub',
    groupsClaim: variable('BRIDGE_OIDC_GROUPS_CLAIM') ?? 'groups',
    roles,
    sessionMs: integerVariable('BRIDGE_OIDC_SESSION_MS', 8 * 3_600_000, 1000, MAX_MS),
    publicUrl: publicUrl()!,
  };
}
