import type { Payer } from '../../journal/proxy-events.js';
import { freshKeyFor, hasEverHad } from '../../core/keys/admission.js';
import { isLoopback } from '../../util/loopback.js';
import { isApiKey, VIRTUAL_PREFIX } from '../../core/keys/issue.js';
import { isInForce, type Key, keyNamed, type Keyring } from '../../core/keys/keyring.js';
import type { Refusal } from '../../core/keys/refusal.js';

const BUILT_IN = ['openai', 'anthropic', 'google'];

/** Not the providers' usual names, which may hold a client's key, or a virtual one. */
export const providerKeyVariable = (provider: string): string =>
  BUILT_IN.includes(provider)
    ? `BRIDGE_${provider.toUpperCase()}_API_KEY`
    : `BRIDGE_UPSTREAM_${provider.toUpperCase().replaceAll('-', '_')}_API_KEY`;

/** Whether a variable is one of those. */
export const HOLDS_PROVIDER_KEY = new RegExp(`^BRIDGE_(?:${BUILT_IN.join('|')}|UPSTREAM_\\w+)_API_KEY$`, 'i');

export interface AccessSettings {
  /** The address that the proxy listens on. */
  readonly host: string;
  /** Where the spend of clients that bring their own provider key is counted. */
  readonly workspace: string;
  /** By `providerKeyVariable`. */
  readonly providerKeys: ReadonlyMap<string, string>;
}

export interface Credentials {
  /** The upstream's name. */
  readonly provider: string;
  /** The key as the client sent it, without `Bearer`. */
  readonly secret: string | undefined;
  /** A virtual key that the proxy itself vouches for, in place of `secret`. */
  readonly keyName?: string;
  /** From `x-workspace-id`. */
  readonly workspace?: string;
  readonly isFromPage?: boolean;
}

export type Admission =
  /** With a `providerKey`, it replaces every credential of the client's. Without, the client's own goes on. */
  | { readonly payer: Payer; readonly providerKey?: string; readonly refusal?: undefined }
  | { readonly payer: Payer; readonly refusal: Refusal };

const MAKE_ONE = 'Make one with "trueforge-bridge keys create NAME --role proxy".';

/** Who may use the proxy, and on whose provider key. */
export class Access {
  #closed: boolean;

  constructor(
    private readonly settings: AccessSettings,
    private readonly keyring: Keyring,
    /** Brings the keyring level with the journal. */
    private readonly refresh: () => Promise<void>,
  ) {
    this.#closed = !isLoopback(settings.host) || settings.providerKeys.size > 0;
  }

  get requiresVirtualKey(): boolean {
    return (this.#closed ||= hasEverHad(this.keyring, 'proxy'));
  }

  holdsKeyOf(provider: string): boolean {
    return this.settings.providerKeys.has(providerKeyVariable(provider));
  }

  /** What a client that sent `secret` can use here. */
  async accepts(secret: string | undefined): Promise<'own_key' | 'virtual_key' | 'nothing'> {
    if (await this.#virtualKey(secret ?? '')) return 'virtual_key';
    return this.requiresVirtualKey ? 'nothing' : 'own_key';
  }

  async admit({ provider, secret = '', keyName, workspace, isFromPage }: Credentials): Promise<Admission> {
    let payer: Payer = { workspace: this.settings.workspace };
    const refuse = (status: number, code: string, message: string): Admission => ({
      payer,
      refusal: { status, code, message },
    });

    if (!secret && !keyName) return refuse(401, 'missing_key', 'The request has no API key.');
    if (!keyName && !secret.startsWith(VIRTUAL_PREFIX)) {
      if (this.requiresVirtualKey) return refuse(401, 'vk_required', `This proxy takes only virtual keys. ${MAKE_ONE}`);
      // Any site that is open on this machine can reach loopback, and a local model takes any word for a key.
      if (isFromPage) return refuse(401, 'vk_required', `A request from a web page needs a virtual key. ${MAKE_ONE}`);
      if (!isApiKey(secret)) return { payer };
      return refuse(401, 'vk_required', `This key is for the bridge's API, and no provider may see it. ${MAKE_ONE}`);
    }

    const key = keyName ? keyNamed(this.keyring, keyName) : await this.#virtualKey(secret);
    if (!key || !isInForce(key))
      return refuse(401, 'vk_required', `This virtual key is unknown, expired or revoked. ${MAKE_ONE}`);

    payer = { workspace: key.workspace ?? payer.workspace, member: key.member, key: key.name, groups: key.groups };
    if (workspace && workspace !== payer.workspace) {
      return refuse(403, 'workspace_mismatch', `The key belongs to ${payer.workspace}, and x-workspace-id does not.`);
    }
    const providerKey = this.settings.providerKeys.get(providerKeyVariable(provider));
    if (providerKey) return { payer, providerKey };
    return refuse(
      403,
      'no_provider_key',
      `The proxy has no ${provider} key. Set ${providerKeyVariable(provider)} on it.`,
    );
  }

  async #virtualKey(secret: string): Promise<Key | undefined> {
    return secret.startsWith(VIRTUAL_PREFIX) ? freshKeyFor(this.keyring, secret, this.refresh) : undefined;
  }
}
