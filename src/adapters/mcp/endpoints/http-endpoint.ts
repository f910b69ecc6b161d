import type { IncomingMessage, ServerResponse } from 'node:http';
import { setTimeout as sleep } from 'node:timers/promises';
import { type AgentAccess, type AgentIdentity, mayReach } from '../../../core/keys/agent-access.js';
import { maskName } from '../../../core/records.js';
import { traceparentIn } from '../../../util/http/traceparent.js';
import { type ClientRequest, ClientSession, ownerOf } from '../client-session.js';
import { BadMessage, readClientMessage, tooLarge } from '../protocol/client-message.js';
import { checkHeaders, forwardedHeaders, SESSION_HEADER } from '../protocol/headers.js';
import { ERROR, isRequest, isStateless, type Message } from '../protocol/messages.js';
import { relay } from '../relay.js';
import type { GovernedServer, McpContext } from '../server.js';
import type { Servers } from '../servers.js';
import { admit } from './admission.js';
import { HttpReply } from './http-reply.js';
import { Sessions } from './sessions.js';

/** A silent answer gets a comment after one to two of these. */
const TICK_MS = 7500;
const DRAIN_POLL_MS = 20;
const METHODS = ['POST', 'GET', 'DELETE'];

class Refused extends BadMessage {
  constructor(
    status: number,
    message: string,
    readonly headers?: Readonly<Record<string, string>>,
  ) {
    super(ERROR.transport, message, null, status);
  }
}

const noSuchServer = (names: readonly string[]): Refused =>
  new Refused(
    404,
    `The gateway has no MCP server of that name. It serves ${names.map((name) => `/mcp/${name}`).join(', ') || 'none'}.`,
  );

const isCall = (request: ClientRequest | undefined): boolean => request?.message?.json.method === 'tools/call';

/** Such a request never ends by itself. */
const isListening = ({ message }: ClientRequest): boolean => !message || message.json.method === 'subscriptions/listen';

function bodyOf(request: IncomingMessage, maxBytes: number): Promise<Buffer> {
  return new Promise((resolve, reject) => {
    const chunks: Buffer[] = [];
    let size = 0;
    if (Number(request.headers['content-length']) > maxBytes) return reject(tooLarge(maxBytes));
    request
      .on('data', (chunk: Buffer) =>
        (size += chunk.length) > maxBytes ? reject(tooLarge(maxBytes)) : chunks.push(chunk),
      )
      .on('end', () => resolve(chunks.length === 1 ? chunks[0]! : Buffer.concat(chunks)))
      .on('error', () => reject(new Refused(400, 'The request was cut short.')));
  });
}

export interface EndpointParts {
  readonly context: McpContext;
  readonly access: AgentAccess;
  readonly servers: Pick<Servers, 'named' | 'names'>;
  /** Why no request can be taken now, if none can. */
  readonly problem: () => string | undefined;
}

/** Serves Streamable HTTP, in the revisions with sessions and in the stateless one. */
export class HttpEndpoint {
  readonly sessions: Sessions;
  /** With the request that each answers, once that has been read. */
  readonly #replies = new Map<HttpReply, ClientRequest | undefined>();
  readonly #ticks: NodeJS.Timeout;

  constructor(private readonly parts: EndpointParts) {
    const { sessionIdleMs } = parts.context;
    this.sessions = new Sessions(sessionIdleMs);
    this.#ticks = setInterval(() => this.#tick(), Math.min(TICK_MS, sessionIdleMs)).unref();
  }

  serve(name: string, request: IncomingMessage, response: ServerResponse): void {
    const reply: HttpReply = new HttpReply(response, false, () => this.#replies.delete(reply));
    this.#replies.set(reply, undefined);
    this.#serve(name, request, reply).catch((error: unknown) => {
      if (!(error instanceof BadMessage)) this.parts.context.onError(error);
      const refusal = error instanceof BadMessage ? error : new Refused(500, 'The gateway failed. Its log says why.');
      reply.start({ status: refusal.status, isStream: false, headers: { ...(refusal as Refused).headers } });
      reply.message(refusal.response);
      reply.end();
    });
  }

  /** Waits up to `ms` for the calls that are under way. */
  async drain(ms: number): Promise<void> {
    clearInterval(this.#ticks);
    const until = Date.now() + ms;
    while ([...this.#replies.values()].some(isCall) && Date.now() < until) await sleep(DRAIN_POLL_MS);
  }

  #tick(): void {
    for (const [reply, request] of this.#replies) {
      if (request && isListening(request) && request.hasKeyLapsed?.()) {
        reply.onLeft?.();
        reply.end();
      } else reply.keepAlive();
    }
    this.sessions.endIdle();
  }

  async #serve(name: string, request: IncomingMessage, reply: HttpReply): Promise<void> {
    const { access, context, servers } = this.parts;
    const { method = '', headers: given } = request;
    const { identity, refusal } = await admit(access, given);
    if (refusal) throw new Refused(refusal.status, refusal.message, refusal.headers);
    if (name && !mayReach(identity, name)) throw new Refused(403, 'This key may not use that server.');
    if (!METHODS.includes(method)) throw new Refused(405, 'Use POST, GET or DELETE.', { allow: METHODS.join(', ') });
    if (method === 'POST' && !/^application\/json\s*(?:;|$)/i.test(given['content-type'] ?? '')) {
      throw new Refused(415, 'The Content-Type must be application/json.');
    }
    const message = method === 'POST' ? readClientMessage(await bodyOf(request, context.maxBytes)) : undefined;
    const headers = forwardedHeaders(given);
    if (message) checkHeaders(headers, message);

    const problem = this.parts.problem();
    if (problem) throw new Refused(503, problem, { 'retry-after': '1' });
    const server = servers.named(name);
    if (!server) throw noSuchServer(servers.names.filter((other) => mayReach(identity, other)));
    const { session, sessionId } = this.#sessionFor(
      server,
      identity,
      given[SESSION_HEADER]?.toString(),
      message,
      reply,
    );
    if (method === 'DELETE') {
      this.sessions.end(sessionId!);
      reply.start({ status: 200, isStream: false });
      return reply.end();
    }

    // The answer to `initialize` must show in its status whether a session has begun.
    reply.canStream =
      !!message && isRequest(message) && !reply.headers && !!headers.accept?.includes('text/event-stream');
    if (!this.#replies.has(reply)) return;
    const named = given['x-session-id']?.toString();
    const origin = {
      sessionId,
      namedSession: named ? maskName(named) : undefined,
      identity,
      server: name,
      traceparent: traceparentIn(given),
    };
    const accepted = { message, headers, origin, reply, hasKeyLapsed: () => access.hasLapsed(given) };
    this.#replies.set(reply, accepted);
    relay(session, accepted);
  }

  #sessionFor(
    server: GovernedServer,
    identity: AgentIdentity,
    id: string | undefined,
    message: Message | undefined,
    reply: HttpReply,
  ): { session: ClientSession; sessionId?: string } {
    if (message && isStateless(message)) return { session: new ClientSession(server, identity, message) };
    if (message?.json.method === 'initialize' && isRequest(message)) {
      const session = new ClientSession(server, identity, message);
      const sessionId = this.sessions.add(session);
      reply.headers = { [SESSION_HEADER]: sessionId };
      return { session, sessionId };
    }
    if (id === undefined) {
      if (!message) throw new Refused(405, 'Without an Mcp-Session-Id, use POST.', { allow: 'POST' });
      // The server says what it makes of a request that has neither.
      return { session: new ClientSession(server, identity, message) };
    }
    const session = this.sessions.find(id, server, ownerOf(identity));
    if (!session) throw new Refused(404, 'Session not found. Send initialize again.');
    return { session, sessionId: id };
  }
}
