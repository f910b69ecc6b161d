interface OfSession {
  readonly at: string;
  readonly session_id: string;
}

interface OfClaim extends OfSession {
  readonly claim_id: string;
  /** So that whoever takes the session over knows whose calls they are. */
  readonly agent: string | null;
  readonly member?: string;
}

/** A gateway takes charge of a session's pauses. Until it lets go, or another takes over, nobody else may answer them. */
export interface Claim extends OfClaim {
  readonly event: 'claim';
  /** The lease that the gateway holds. Once that is lost, so is the claim. */
  readonly owner: string;
  /** Whether the user is asked about the calls that the agent's author wanted confirmed. */
  readonly confirms: boolean;
}

export interface Release extends OfClaim {
  readonly event: 'release';
  /** The session's newest turn, if the gateway has seen all of it and nothing is left to do. */
  readonly turn_id?: string;
  /** That turn waits for nothing, not even for the user. */
  readonly finished?: true;
}

/** A client's request to the gateway started this turn. */
export interface ClientTurn extends OfSession {
  readonly event: 'client_turn';
  readonly turn_id: string;
  /** The hash of the agent's MCP servers. Absent if the turn only goes on from a pause. */
  readonly servers_hash?: string;
}

/** A turn ended in a pause that the client was not shown. Any replica needs this much to join it to the next. */
export interface Paused extends OfSession {
  readonly event: 'paused';
  readonly turn_id: string;
  /** How many of its streamed events the client was sent, after the first. */
  readonly frames?: number;
  readonly metrics?: Readonly<Record<string, number>>;
}

/** The chat user agreed to a call that the rules had allowed. */
export interface Confirmation extends OfSession {
  readonly event: 'confirmation';
  readonly turn_id: string;
  readonly source_event_id: string;
  readonly tool_call_id: string;
  readonly user?: string;
}

/** The gateway is about to pass on a change to the MCP servers of an agent or a session. */
export interface SpecWrite {
  readonly event: 'spec_write';
  readonly at: string;
  readonly target: string;
}

/** A session's MCP servers are no longer those that its waiting calls were made for. */
export interface ServersChanged extends OfSession {
  readonly event: 'servers_changed';
  readonly servers_hash: string;
  /** Each as its message's id, a slash and its own. */
  readonly calls: readonly string[];
}

export type GatewayEvent = Claim | Release | ClientTurn | Paused | Confirmation | SpecWrite | ServersChanged;
