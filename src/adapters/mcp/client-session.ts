import type { AgentIdentity } from '../../core/keys/agent-access.js';
import type { Pausable } from '../../util/slices.js';
import type { Origin } from './calls/decider.js';
import { Secrets } from './calls/secrets.js';
import type { Headers } from './protocol/headers.js';
import type { Message } from './protocol/messages.js';
import type { GovernedServer } from './server.js';
import type { Channel, EventFields, Head, Transfer } from './upstreams/upstream.js';

/** The way back to a client, for one of its requests. */
export interface Reply {
  /** Once it has, `start` does nothing. */
  readonly hasStarted: boolean;
  start(head: Head): void;
  message(message: Message, fields?: EventFields): void;
  frame(text: string): void;
  end(): void;
  /** It is paused while the client is slow. */
  transfer?: Transfer | undefined;
  /** Called if the client goes away before the end. */
  onLeft?: (() => void) | undefined;
}

export interface ClientRequest {
  /** Absent for the stream on which the server speaks first. */
  readonly message?: Message | undefined;
  /** Those that go on to the server. */
  readonly headers: Headers;
  readonly origin: Origin;
  readonly reply: Reply;
  /** Whether the client's key has expired or been revoked since the request came. */
  readonly hasKeyLapsed?: () => boolean;
}

/** A request that is not over. */
export interface OpenRequest {
  /** The `idKey` of its message. */
  readonly id: string | undefined;
  /** The client has called it off. */
  cancel(): void;
  /** The gateway has ended its session, so the client must be told. */
  abort(): void;
  /** Takes the response from another stream than its own, and gives what the client may see. */
  takeResponse(response: Message): Pausable<Message>;
}

/** Whose secrets and whose processes a client may share. */
export const ownerOf = ({ workspace, member, key }: AgentIdentity): string => JSON.stringify([workspace, member, key]);

/** One client's dealings with one server. In the stateless revision, that is a single request. */
export class ClientSession {
  readonly owner: string;
  readonly channel: Channel;
  readonly secrets: Secrets;
  readonly open = new Set<OpenRequest>();
  /** Called when the server says that it no longer knows the session, or would not begin it. */
  onLost: (() => void) | undefined;

  constructor(
    readonly server: GovernedServer,
    identity: AgentIdentity,
    first?: Message,
  ) {
    this.owner = ownerOf(identity);
    this.channel = server.upstream.connect(this.owner, first);
    this.secrets = new Secrets(server.context.vault, this.owner);
  }

  close(): void {
    for (const request of [...this.open]) request.abort();
    this.channel.close();
  }
}
