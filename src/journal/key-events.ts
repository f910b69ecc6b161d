import type { Stamp } from './control-events.js';

/**
 * `read`, `approve` and `admin` keys open the API. A `proxy` key is a virtual key, and opens only the model proxy. An `agent` key
 * only has calls judged.
 */
export type KeyRole = 'read' | 'approve' | 'admin' | 'proxy' | 'agent';

export interface KeyCreated extends Stamp {
  readonly event: 'key_created';
  readonly name: string;
  readonly role: KeyRole;
  /** Hex SHA-256 of the key, which is itself never stored. */
  readonly key_hash: string;
  readonly workspace?: string;
  readonly member?: string;
  readonly groups?: readonly string[];
  readonly expires_at?: string;
  /** Of an `agent` key: the name that its calls go by, whatever they claim. */
  readonly agent?: string;
  /** Of an `agent` key that was made for one member: its calls cannot claim to be for anyone else. */
  readonly personal?: true;
  /** Of an `agent` key: the only MCP servers that it may reach. */
  readonly servers?: readonly string[];
}

export interface KeyRevoked extends Stamp {
  readonly event: 'key_revoked';
  readonly name: string;
}

export type KeyEvent = KeyCreated | KeyRevoked;
