import { readFile } from 'node:fs/promises';
import type { IncomingHttpHeaders } from 'node:http';
import { Agent, type Dispatcher } from 'undici';
import { messageOf } from '../../../util/errors.js';
import { jsonOf, TooLargeError, within } from '../../../util/http/body.js';
import { checkBeforeWriting } from './last-check.js';
import { stringifyJson } from '../../../util/json.js';

/** The most that one reply or stream may hold, and so the most that one event may. */
export const MAX_REPLY_BYTES = 64 * 2 ** 20;

const READ_TIMEOUT_MS = 10_000;
/** Longer than a read's: a write that is given up on has an unknown outcome. */
const WRITE_TIMEOUT_MS = 30_000;
/** A `Date` header gives whole seconds, and takes a while to arrive. */
const CLOCK_TOLERANCE_MS = 5000;
export const NEVER_CONNECTED = new Set(['ECONNREFUSED', 'ENOTFOUND', 'EAI_AGAIN']);

export type Reply = Dispatcher.ResponseData;

export type WriteMethod = 'POST' | 'PUT' | 'PATCH';

/** What names a client to TrueForge. They are secrets: never store or log them. */
export type Credentials = Pick<IncomingHttpHeaders, 'authorization' | 'cookie'>;

export interface Connection {
  readonly baseUrl: string;
  readonly apiKey?: string;
  /** Read again whenever TrueForge rejects the token, since OIDC tokens expire. */
  readonly apiKeyFile?: string;
  /** Called just before a write leaves. If it throws, nothing is sent. */
  readonly beforeWrite?: () => void;
}

interface Failure {
  readonly status?: number;
  readonly retryAfterMs?: number;
  /** TrueForge itself answered, as opposed to a proxy in front of it. */
  readonly fromTrueForge?: boolean;
  readonly neverSent?: boolean;
  readonly tooLarge?: boolean;
  /** TrueForge's own message. */
  readonly said?: string;
}

export class TrueForgeError extends Error {
  readonly retryAfterMs: number | undefined;

  constructor(
    message: string,
    readonly failure: Failure = {},
  ) {
    super(message);
    this.retryAfterMs = failure.retryAfterMs;
  }
}

export const failureOf = (error: unknown): Failure => (error instanceof TrueForgeError ? error.failure : {});

/** Whether TrueForge itself refused with one of these statuses. The same from a proxy may be a passing fault. */
export function isRefusal(error: unknown, ...statuses: number[]): boolean {
  const { status = 0, fromTrueForge = false } = failureOf(error);
  return fromTrueForge && statuses.includes(status);
}

/** For a `catch`: gives undefined if TrueForge refused with one of these statuses, and throws anything else on. */
export const ignoreRefusal =
  (...statuses: number[]) =>
  (error: unknown): undefined => {
    if (!isRefusal(error, ...statuses)) throw error;
  };

/** TrueForge's own message, in the body of an error reply. */
export function messageIn(body: unknown): string | undefined {
  const message = (body as { error?: { message?: unknown } } | null | undefined)?.error?.message;
  return typeof message === 'string' ? message : undefined;
}

/**
 * Requests to one TrueForge server. Nothing is retried here, except once with a fresh token, and no redirect is followed.
 * Every call takes some of these, so they use undici, which needs a third of got's time for one.
 */
export class Http {
  readonly #connection: Connection;
  readonly #reads: Dispatcher;
  readonly #writes: Dispatcher;
  readonly #clock: { aheadMs: number };
  #token: string | undefined;

  readonly #credentials: Credentials | undefined;

  /** With a `client`, requests are made in that client's name, over the connections of `shared`. */
  constructor(connection: Connection, client?: { credentials: Credentials; shared: Http }) {
    const { beforeWrite } = (this.#connection = connection);
    this.#token = connection.apiKey;
    this.#credentials = client?.credentials;
    this.#clock = client ? client.shared.#clock : { aheadMs: 0 };
    // A stream may be silent for as long as its turn runs.
    this.#reads = client ? client.shared.#reads : new Agent({ bodyTimeout: 0 });
    this.#writes = client
      ? client.shared.#writes
      : beforeWrite
        ? checkBeforeWriting(this.#reads, beforeWrite)
        : this.#reads;
  }

  /** How far the server's clock was ahead of this machine's at its last reply. Zero if they about agree. */
  get clockAheadMs(): number {
    return this.#clock.aheadMs;
  }

  as(credentials: Credentials): Http {
    return new Http({ baseUrl: this.#connection.baseUrl }, { credentials, shared: this });
  }

  urlOf(path: string): string {
    return `${this.#connection.baseUrl}/api/v1${path}`;
  }

  /** A GET, or a write if there is a body. Resolves once a 2xx status has arrived. */
  async open(path: string, body?: object, method?: WriteMethod): Promise<Reply> {
    const token = this.#token;
    try {
      return await this.#send(path, body, method);
    } catch (error) {
      const { apiKeyFile } = this.#connection;
      if (failureOf(error).status !== 401 || !apiKeyFile) throw error;
      this.#token = (await readFile(apiKeyFile, 'utf8').catch(() => token))?.trim();
      if (this.#token === token) throw error;
      return this.#send(path, body, method);
    }
  }

  async getJson(path: string): Promise<unknown> {
    const json = await this.#read(await this.open(path));
    if (json === undefined) throw new TrueForgeError('TRUEFORGE_BASE_URL answered with something other than JSON');
    return json;
  }

  async #send(path: string, json: object | undefined, method: WriteMethod = 'POST'): Promise<Reply> {
    const { origin, pathname, search } = new URL(this.urlOf(path));
    const reply = await (json ? this.#writes : this.#reads)
      .request({
        origin,
        path: pathname + search,
        method: json ? method : 'GET',
        headers: {
          'user-agent': 'trueforge-bridge',
          'content-type': json && 'application/json',
          authorization: this.#token ? `Bearer ${this.#token}` : undefined,
          ...this.#credentials,
        },
        body: json && stringifyJson(json),
        headersTimeout: json ? WRITE_TIMEOUT_MS : READ_TIMEOUT_MS,
      })
      .catch(this.#noAnswer);
    // A later failure of a body that nobody reads must not end the process.
    reply.body.on('error', () => undefined);
    if (reply.statusCode < 300) {
      const aheadMs = Date.parse(String(reply.headers.date)) - Date.now();
      this.#clock.aheadMs = Math.abs(aheadMs) > CLOCK_TOLERANCE_MS ? aheadMs : 0;
      return reply;
    }
    throw this.#refusal(reply, await this.#read(reply).catch(() => undefined));
  }

  #read({ body }: Reply): Promise<unknown> {
    return within(READ_TIMEOUT_MS, body, jsonOf(body, MAX_REPLY_BYTES)).catch((error: Error) =>
      this.#noAnswer(error instanceof TooLargeError ? error : new Error(`its reply was aborted (${error.message})`)),
    );
  }

  readonly #noAnswer = (error: NodeJS.ErrnoException): never => {
    if (error instanceof TooLargeError)
      throw new TrueForgeError(`TrueForge's reply is ${error.message}`, { tooLarge: true });
    const message = `TrueForge did not answer at TRUEFORGE_BASE_URL: ${this.#withoutToken(messageOf(error) || 'no connection')}`;
    throw new TrueForgeError(message, { neverSent: NEVER_CONNECTED.has(error.code ?? '') });
  };

  #refusal({ statusCode: status, headers }: Reply, body: unknown): TrueForgeError {
    const said = messageIn(body);
    const fromTrueForge = said !== undefined;
    const message =
      status === 401
        ? `TrueForge rejected ${this.#token ? 'the key' : 'a request with no key'} (401). Set TRUEFORGE_API_KEY or TRUEFORGE_API_KEY_FILE to a valid token`
        : `TrueForge answered ${status}${fromTrueForge ? `: ${this.#withoutToken(said).slice(0, 300)}` : ''}`;
    const retryAfterMs = Math.min(Number(headers['retry-after']) * 1000 || 0, 60_000);
    return new TrueForgeError(message, { status, fromTrueForge, retryAfterMs, said });
  }

  #withoutToken(text: string): string {
    return this.#token ? text.replaceAll(this.#token, '[key]') : text;
  }
}
