import type { Headers } from '../../util/http/headers.js';
import { bearerIn, freshKeyFor, hasEverHad, isFromPage } from './admission.js';
import { isLoopback } from '../../util/loopback.js';
import { keyFor, type Keyring } from './keyring.js';
import type { Refusal } from './refusal.js';

/** Who is asking to have calls judged. Sessions and call ids are scoped to the workspace and the member. */
export interface AgentIdentity {
  readonly workspace: string;
  readonly member?: string | undefined;
  readonly groups?: readonly string[] | undefined;
  /** Its calls are the member's own, whatever user and groups they claim. */
  readonly personal?: true | undefined;
  /** The key's name. Absent where no key was needed. */
  readonly key?: string | undefined;
  /** The name that its calls go by, whatever they claim. */
  readonly agent?: string | undefined;
  /** The only MCP servers that it may reach. Absent means all. */
  readonly servers?: readonly string[] | undefined;
}

export type AgentAdmission =
  | { readonly identity: AgentIdentity; readonly refusal?: undefined }
  | { readonly identity?: undefined; readonly refusal: Refusal };

export interface AgentAccessSettings {
  /** The address that the service listens on. */
  readonly host: string;
  /** For a key that names none. */
  readonly workspace: string;
}

/** For a client whose `Authorization` header holds something else. */
export const KEY_HEADER = 'x-bridge-key';

/** The member of the agent keys that TrueForge holds. No other key's calls are taken for those of its sessions. */
export const TRUEFORGE_MEMBER = 'trueforge';

const MAKE_ONE = 'Make one with "trueforge-bridge keys create NAME --role agent".';

const unauthorized = (message: string): AgentAdmission => ({
  refusal: {
    status: 401,
    code: 'unauthorized',
    message: `${message} ${MAKE_ONE}`,
    headers: { 'www-authenticate': 'Bearer' },
  },
});

const secretIn = (headers: Headers): string | undefined => headers[KEY_HEADER]?.toString() ?? bearerIn(headers);

export const mayReach = ({ servers }: AgentIdentity, server: string): boolean => servers?.includes(server) ?? true;

/** The check of `agent` keys, for the decision API and the MCP gateway. */
export class AgentAccess {
  #isClosed: boolean;

  constructor(
    private readonly settings: AgentAccessSettings,
    private readonly keyring: Keyring,
    /** Brings the keyring up to date with the journal. */
    private readonly refresh: () => Promise<void>,
  ) {
    this.#isClosed = !isLoopback(settings.host);
  }

  /** False only on loopback, until the first agent key is made. */
  get requiresKey(): boolean {
    return (this.#isClosed ||= hasEverHad(this.keyring, 'agent'));
  }

  /** Admits only the bearer of an agent key. */
  async admit(headers: Headers): Promise<AgentAdmission> {
    const secret = secretIn(headers);
    if (secret === undefined) return unauthorized('Send an agent key as a bearer token.');
    const key = await freshKeyFor(this.keyring, secret, this.refresh);
    if (!key) return unauthorized('The agent key is unknown, expired or revoked.');
    if (key.role !== 'agent') return unauthorized(`This key has the role ${key.role}, and an agent key is needed.`);
    const { workspace = this.settings.workspace, member, groups, personal, name, agent, servers } = key;
    return { identity: { workspace, member, groups, personal, key: name, agent, servers } };
  }

  /** For a request that was admitted and is still open: whether its key has expired or been revoked since. */
  hasLapsed(headers: Headers): boolean {
    const secret = secretIn(headers);
    return secret !== undefined && !keyFor(this.keyring, secret);
  }

  /** Also admits a request with no key, while none is required. Any site that is open on this machine can reach loopback. */
  async admitOrLocal(headers: Headers): Promise<AgentAdmission> {
    if ((headers[KEY_HEADER] ?? headers.authorization) !== undefined || this.requiresKey) return this.admit(headers);
    if (isFromPage(headers)) return unauthorized('A request from a web page needs an agent key.');
    return { identity: { workspace: this.settings.workspace } };
  }
}
