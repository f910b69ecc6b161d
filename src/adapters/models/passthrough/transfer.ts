import type { IncomingMessage } from 'node:http';
import { Readable } from 'node:stream';
import type { Dispatcher } from 'undici';
import type { OnReach } from '../../../journal/activity-events.js';
import { type Client, MAX_REQUEST_BYTES } from '../client.js';
import { Refused, unreadableAnswer } from '../failures.js';
import { envelopeOf, forClient, type Headers } from '../headers.js';
import { inflated } from '../inflate.js';
import { failureOf } from '../provider.js';
import type { Route } from '../routes.js';
import type { Tracing } from '../tracing.js';
import { type Body, whole } from './bodies.js';

const MAX_REDIRECTS = 3;
/** These would lead the client round the proxy. */
const ADDRESSES = /^(?:(?:content-)?location|x-goog-upload-(?:control-)?url|x-guploader-uploadid)$/;

export interface Admitted {
  readonly request: IncomingMessage;
  readonly route: Route;
  readonly heldKey: string | undefined;
  readonly client: Client;
  readonly tracing: Tracing;
}

/** What is sent in place of the client's own. */
export interface Outgoing {
  readonly query?: string;
  readonly headers?: Headers;
  readonly body?: Body;
}

export type ProviderAnswer = Dispatcher.ResponseData;

export const headersOf = ({ headers }: ProviderAnswer): Headers =>
  Object.fromEntries(Object.entries(forClient(headers)).filter(([name]) => !ADDRESSES.test(name)));

/** The requests to the provider that one request of a client's takes. */
export class Transfer {
  constructor(
    readonly admitted: Admitted,
    private readonly agent: Dispatcher,
    private readonly onReach: OnReach,
  ) {}

  async send({ query, headers: changes, body }: Outgoing): Promise<ProviderAnswer> {
    const { request, route, heldKey, client, tracing } = this.admitted;
    const envelope = envelopeOf(request, { ...route, query: query ?? route.query }, heldKey);
    const { origin, method } = envelope;
    const options = { origin, method, headers: { ...envelope.headers, ...changes }, signal: client.signal };
    const sent = !body || Buffer.isBuffer(body) ? body : Readable.from(body, { objectMode: false });
    tracing.attempts = 1;
    for (let { path } = envelope, redirects = 0; ; redirects++) {
      const answer = await this.agent.request({ ...options, path, body: sent }).catch((error: Error) => {
        const failure = this.#failure(error);
        if (failure !== error) this.onReach(`provider ${route.upstream.name}`, failure.message);
        if (/^(?:ECONNREFUSED|ENOTFOUND|EAI_AGAIN|UND_ERR_CONNECT)/.test((error as NodeJS.ErrnoException).code ?? ''))
          tracing.meter?.end('unbilled');
        throw failure;
      });
      this.onReach(`provider ${route.upstream.name}`, undefined);
      if (answer.statusCode < 300 || answer.statusCode >= 400) return answer;

      // A download may have moved within the provider. No other host is ever asked.
      await answer.body.dump();
      const to = URL.parse(String(answer.headers.location ?? 'none:'), origin + path);
      if (method !== 'GET' || to?.origin !== origin || redirects === MAX_REDIRECTS)
        throw unreadableAnswer('it is a redirect');
      path = to.pathname + to.search;
    }
  }

  async *chunksOf({ body }: ProviderAnswer): AsyncGenerator<Buffer> {
    try {
      yield* body;
    } catch (error) {
      throw this.#failure(error as Error);
    }
  }

  /** For an answer that the proxy must read. */
  async read(answer: ProviderAnswer): Promise<Buffer> {
    const encoding = String(answer.headers['content-encoding'] ?? 'identity');
    try {
      const bytes = await whole(this.chunksOf(answer), MAX_REQUEST_BYTES);
      return encoding === 'identity' ? bytes : await inflated(bytes, encoding, MAX_REQUEST_BYTES);
    } catch (error) {
      const isOfBody = error instanceof Refused && error.refusal.status <= 415;
      throw isOfBody ? unreadableAnswer('it is too large, or does not decompress') : error;
    }
  }

  #failure(error: Error): Refused {
    return error instanceof Refused ? error : failureOf(error);
  }
}
