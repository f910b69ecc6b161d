import type { IncomingMessage, ServerResponse } from 'node:http';
import { pipeline } from 'node:stream/promises';
import type { Headers } from '../../../util/http/headers.js';
import { stringifyJson } from '../../../util/json.js';
import type { Credentials } from '../api/http.js';
import { sendJson } from './errors.js';
import { credentialsIn, forClient, forTrueForge } from './headers.js';
import type { JsonObject } from './json.js';
import type { RequestTarget } from './path.js';
import type { Upstream, UpstreamReply } from './upstream.js';

export interface SessionIds {
  readonly sessionId: string;
}

export interface TurnIds extends SessionIds {
  readonly turnId: string;
}

interface Parts<Ids, Body> {
  readonly incoming: IncomingMessage;
  readonly response: ServerResponse;
  readonly upstream: Upstream;
  readonly target: RequestTarget;
  readonly ids: Ids;
  readonly body: Body;
  /** The body was not read, and passes as it comes. */
  readonly streamsBody: boolean;
  readonly unrepeatable?: boolean;
  /** Called when TrueForge has answered or failed, before the client hears of it. */
  readonly afterSending: () => void;
}

/** What to send in place of the client's own. */
export interface Changes {
  readonly body?: JsonObject;
  readonly query?: URLSearchParams;
  /** Added to the client's. One that is `undefined` is left out. */
  readonly headers?: Headers;
}

/** A client's request that the gateway has accepted, and the ways to answer it. */
export class GatewayRequest<Ids = unknown, Body extends JsonObject | undefined = undefined> {
  /** Decoded from the path. */
  readonly ids: Ids;
  /** Parsed, and with every tool of its spec pausing. Nothing else about it has been checked. */
  readonly body: Body;
  /** Those that are fit to pass on. */
  readonly headers: Headers;
  readonly credentials: Credentials;
  readonly response: ServerResponse;
  /** Aborts if the client leaves before its reply is whole. */
  readonly signal: AbortSignal;
  readonly #parts: Parts<Ids, Body>;

  constructor(parts: Parts<Ids, Body>) {
    const { incoming, response } = parts;
    this.#parts = parts;
    this.ids = parts.ids;
    this.body = parts.body;
    this.headers = forTrueForge(incoming.headers);
    this.credentials = credentialsIn(this.headers);
    this.response = response;
    const left = new AbortController();
    this.signal = left.signal;
    if (response.destroyed) left.abort();
    response.once('close', () => response.writableFinished || left.abort());
  }

  get query(): URLSearchParams {
    return new URLSearchParams(this.#parts.target.search);
  }

  /** Passes the request to TrueForge, and its reply to the client. */
  async forward(changes: Changes = {}): Promise<void> {
    await this.relay(await this.#send(changes));
  }

  /** Sends the request to TrueForge, and gives the reply uncompressed. The client has heard nothing yet. */
  send(changes: Changes = {}): Promise<UpstreamReply> {
    return this.#send({ ...changes, headers: { ...changes.headers, 'accept-encoding': 'identity' } });
  }

  /** Streams a reply to the client, no faster than the client reads. If either side fails, both are cut. */
  async relay({ statusCode, headers, body }: UpstreamReply): Promise<void> {
    // Whatever ends the reply, TrueForge's connection is not left waiting.
    this.response.once('close', () => body.on('error', () => undefined).destroy());
    this.response.writeHead(statusCode, forClient(headers));
    // A stream's first event can be long in coming.
    if (String(headers['content-type']).startsWith('text/event-stream')) this.response.flushHeaders();
    await pipeline(body, this.response).catch(() => undefined);
  }

  reply(status: number, json: object): void {
    sendJson(this.response, status, stringifyJson(json));
  }

  /** A write is not given up when its client leaves, so that its outcome is always seen. */
  #send({ body = this.body, query, headers }: Changes): Promise<UpstreamReply> {
    const { incoming, upstream, target, streamsBody, unrepeatable, afterSending } = this.#parts;
    const { method = 'GET' } = incoming;
    return upstream
      .send({
        method,
        path: target.path + (query ? `?${query.toString()}` : target.search),
        headers: { ...this.headers, ...headers },
        json: body,
        stream: streamsBody ? incoming : undefined,
        signal: method === 'GET' ? this.signal : undefined,
        unrepeatable,
      })
      .finally(afterSending);
  }
}
