import * as oidc from 'openid-client';
import { messageOf } from '../../util/errors.js';
import type { SignInSettings } from '../settings/sign-in-settings.js';
import { SignInError } from './failures.js';

const TIMEOUT_S = 10;

/** What the browser that began a sign-in must bring back. */
export interface Attempt {
  readonly state: string;
  readonly nonce: string;
  readonly verifier: string;
}

export type Claims = Readonly<Record<string, unknown>>;

/** The library's own messages are vague, and their causes are not. */
const detailOf = (error: unknown): string =>
  error instanceof oidc.ResponseBodyError || error instanceof oidc.AuthorizationResponseError
    ? `${error.error}: ${error.error_description ?? error.message}`
    : messageOf(error instanceof Error && error.cause instanceof Error ? error.cause : error);

/** The authorization code flow with PKCE, against one identity provider. */
export class IdentityProvider {
  readonly #callback: string;
  #configuration: Promise<oidc.Configuration> | undefined;

  constructor(private readonly settings: SignInSettings) {
    this.#callback = `${settings.publicUrl}/auth/callback`;
  }

  async begin(): Promise<{ url: URL; attempt: Attempt }> {
    const attempt = { state: oidc.randomState(), nonce: oidc.randomNonce(), verifier: oidc.randomPKCECodeVerifier() };
    const url = oidc.buildAuthorizationUrl(await this.#discover(), {
      redirect_uri: this.#callback,
      scope: this.settings.scopes,
      state: attempt.state,
      nonce: attempt.nonce,
      code_challenge: await oidc.calculatePKCECodeChallenge(attempt.verifier),
      code_challenge_method: 'S256',
    });
    return { url, attempt };
  }

  /** The claims of whoever signed in, from an ID token whose signature, issuer, audience and nonce are right. */
  async finish(query: string, { state, nonce, verifier }: Attempt): Promise<Claims> {
    const { userClaim, groupsClaim } = this.settings;
    const configuration = await this.#discover();
    try {
      const checks = { expectedState: state, expectedNonce: nonce, pkceCodeVerifier: verifier };
      const tokens = await oidc.authorizationCodeGrant(configuration, new URL(query, this.#callback), checks);
      const claims = tokens.claims()!;
      const isWhole = userClaim in claims && groupsClaim in claims;
      if (isWhole || !configuration.serverMetadata().userinfo_endpoint) return claims;
      // By the standard, a scope's claims are given here, and need not be in the ID token.
      return { ...(await oidc.fetchUserInfo(configuration, tokens.access_token, claims.sub)), ...claims };
    } catch (error) {
      throw new SignInError(error instanceof oidc.AuthorizationResponseError ? 'declined' : 'invalid', detailOf(error));
    }
  }

  /** Asked at the first sign-in, so that the bridge starts and keys work while the provider is down. */
  #discover(): Promise<oidc.Configuration> {
    const { issuer, clientId, clientSecret } = this.settings;
    const authentication = clientSecret === undefined ? oidc.None() : oidc.ClientSecretBasic(clientSecret);
    const execute = [
      oidc.enableNonRepudiationChecks,
      ...(issuer.protocol === 'http:' ? [oidc.allowInsecureRequests] : []),
    ];
    return (this.#configuration ??= oidc
      .discovery(issuer, clientId, undefined, authentication, { execute, timeout: TIMEOUT_S })
      .catch((error: unknown) => {
        this.#configuration = undefined;
        throw new SignInError('unreachable', detailOf(error));
      }));
  }
}
