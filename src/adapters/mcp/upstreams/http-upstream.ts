import { Agent } from 'undici';
import type { HttpServerConfig } from '../config.js';
import { type Headers, SESSION_HEADER, VERSION_HEADER } from '../protocol/headers.js';
import type { Message } from '../protocol/messages.js';
import { HttpTransfer } from './http-transfer.js';
import type { Channel, Receiver, Transfer, Upstream } from './upstream.js';

const CONNECT_MS = 10_000;
/** How long the last requests get, which end the server's sessions. */
const STOP_MS = 1000;

const ignore = (): void => undefined;
const NOBODY: Receiver = { start: ignore, message: ignore, frame: ignore, end: ignore, fail: ignore };

/** A server that speaks Streamable HTTP. */
export class HttpUpstream implements Upstream {
  /** A tool may be silent for as long as it likes. */
  readonly #agent = new Agent({ headersTimeout: 0, bodyTimeout: 0, connectTimeout: CONNECT_MS });
  readonly #origin: string;
  readonly #path: string;

  constructor(
    private readonly config: HttpServerConfig,
    private readonly maxBytes: number,
    private readonly onLog: (line: string) => void,
  ) {
    const { origin, pathname, search } = new URL(config.url);
    this.#origin = origin;
    this.#path = pathname + search;
  }

  connect(): Channel {
    /** The server's own session id never reaches the client. */
    const session: Headers = {};
    let version: Headers = {};
    const send = (method: string, own: Headers, receiver: Receiver, message?: Message): Transfer => {
      const headers: Headers = { 'user-agent': 'trueforge-bridge', ...own, ...this.config.headers, ...session };
      if (message) headers['content-type'] = 'application/json';
      if (own[VERSION_HEADER]) version = { [VERSION_HEADER]: own[VERSION_HEADER] };
      const onSession = message?.json.method === 'initialize' ? (id: string) => (session[SESSION_HEADER] = id) : ignore;
      const transfer = new HttpTransfer(
        receiver,
        this.maxBytes,
        onSession,
        message?.json.method === 'subscriptions/listen',
        this.onLog,
      );
      this.#agent.dispatch(
        { origin: this.#origin, path: this.#path, method, headers, body: message?.text },
        transfer.handler,
      );
      return transfer;
    };
    return {
      post: (message, headers, receiver) => send('POST', headers, receiver, message),
      listen: (headers, receiver) => send('GET', headers, receiver),
      close: () => void (session[SESSION_HEADER] && send('DELETE', version, NOBODY)),
    };
  }

  async stop(): Promise<void> {
    const timer = setTimeout(() => void this.#agent.destroy(), STOP_MS);
    await this.#agent.close().catch(ignore);
    clearTimeout(timer);
  }
}
