import { randomUUID } from 'node:crypto';
import type { Readable } from 'node:stream';
import { type Dispatcher, Pool } from 'undici';
import { jsonOf } from '../../../util/http/body.js';
import type { Headers } from '../../../util/http/headers.js';
import { stringifyJson } from '../../../util/json.js';
import { MAX_REPLY_BYTES, messageIn, NEVER_CONNECTED } from '../api/http.js';
import { GatewayError, OUTCOME_UNKNOWN } from './errors.js';
import { withoutBodyHeaders } from './headers.js';
import type { JsonObject } from './json.js';

export interface UpstreamRequest {
  readonly method: string;
  /** From the server's root, with any query. */
  readonly path: string;
  readonly headers: Headers;
  readonly json?: JsonObject;
  /** Bytes that pass unread, in place of `json`. */
  readonly stream?: Readable;
  readonly signal?: AbortSignal;
  /** A failure after it may have arrived is then reported with a status that no client retries. */
  readonly unrepeatable?: boolean;
}

/** Its body must be read to the end, relayed, or dropped with `body.dump()`. */
export type UpstreamReply = Pick<Dispatcher.ResponseData, 'statusCode' | 'headers' | 'body'>;

/** A request to TrueForge that failed. With `neverSent`, it certainly had no effect. */
export class UpstreamError extends GatewayError {
  constructor(
    status: number,
    message: string,
    readonly neverSent = false,
  ) {
    super(status, message);
  }
}

const outcomeUnknown = (cause: string): UpstreamError =>
  new UpstreamError(OUTCOME_UNKNOWN, `${cause} The request may have taken effect, so look before you send it again.`);

/** undici's own messages name TrueForge's address, which clients have no need to know. */
function failureOf({ code }: { code?: unknown }, unrepeatable = false): UpstreamError {
  const named = typeof code === 'string' ? code : 'no answer';
  if (NEVER_CONNECTED.has(named) || named === 'UND_ERR_CONNECT_TIMEOUT') {
    return new UpstreamError(502, `The gateway cannot reach TrueForge (${named}).`, true);
  }
  const cause = `The gateway's connection to TrueForge failed (${named}).`;
  return unrepeatable ? outcomeUnknown(cause) : new UpstreamError(502, cause);
}

/** Reads a reply that was asked for with no compression. */
export async function readJson({ body }: UpstreamReply): Promise<unknown> {
  const json = await jsonOf(body, MAX_REPLY_BYTES).catch(() => undefined);
  if (json === undefined) throw new UpstreamError(502, "The gateway cannot read TrueForge's reply.");
  return json;
}

/** Requests to TrueForge on behalf of clients. It has no credentials of its own, follows no redirect and never retries. */
export class Upstream {
  /** In each request's `Via`, so that the gateway can tell one that it sent itself. */
  readonly via = `1.1 trueforge-bridge-${randomUUID()}`;
  readonly #pool: Pool;
  readonly #prefix: string;

  constructor(baseUrl: string) {
    const { origin } = new URL(baseUrl);
    this.#prefix = baseUrl.slice(origin.length);
    // A paused turn's stream is silent for as long as the pause lasts.
    this.#pool = new Pool(origin, { bodyTimeout: 0 });
  }

  /** Resolves once the reply's headers have come, whatever its status. Otherwise it rejects with an `UpstreamError`. */
  async send({
    method,
    path,
    json,
    stream,
    signal,
    unrepeatable,
    ...request
  }: UpstreamRequest): Promise<UpstreamReply> {
    const headers = stream ? { ...request.headers } : withoutBodyHeaders(request.headers);
    headers.via = [headers.via ?? [], this.via].flat().join(', ');
    if (json) headers['content-type'] = 'application/json';
    const body = json ? stringifyJson(json) : stream;
    const reply = await this.#pool
      .request({ method, path: this.#prefix + path, headers, body, signal })
      .catch((error: Error & { code?: unknown }) => Promise.reject(failureOf(error, unrepeatable)));
    if (unrepeatable && (reply.statusCode >= 500 || reply.statusCode === 408)) {
      const said = await readJson(reply).then(messageIn, () => undefined);
      throw outcomeUnknown(`TrueForge answered ${reply.statusCode}${said ? ` (${said})` : ''}.`);
    }
    return reply;
  }
}
