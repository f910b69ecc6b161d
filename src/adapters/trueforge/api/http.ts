import { readFile } from 'node:fs/promises';
import type { Response } from 'got';
import { messageOf } from '../../../util/errors.js';
import {
  type Exchange,
  httpClient,
  jsonOf,
  responseOf,
  TooLargeError,
  within,
  type WriteMethod,
} from '../../../util/http/client.js';
import { checkBeforeWriting } from './last-check.js';

/** The most that one reply or stream may hold, and so the most that one event may. */
export const MAX_REPLY_BYTES = 64 * 2 ** 20;

const READ_TIMEOUT_MS = 10_000;
/** Longer than a read's: a write that is given up on has an unknown outcome. */
const WRITE_TIMEOUT_MS = 30_000;
const NEVER_CONNECTED = new Set(['ECONNREFUSED', 'ENOTFOUND', 'EAI_AGAIN']);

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

/** Requests to one TrueForge server. Nothing is retried here, except once with a fresh token. */
export class Http {
  readonly #connection: Connection;
  readonly #request = httpClient();
  #token: string | undefined;

  constructor(connection: Connection) {
    this.#connection = connection;
    this.#token = connection.apiKey;
  }

  urlOf(path: string): string {
    return `${this.#connection.baseUrl}/api/v1${path}`;
  }

  /** A GET, or a write if there is a body. Resolves with the reply's body once a 2xx status has arrived. */
  async open(path: string, body?: object, method?: WriteMethod): Promise<Exchange> {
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

  async #send(path: string, json: object | undefined, method?: WriteMethod): Promise<Exchange> {
    const exchange = this.#request(
      this.urlOf(path),
      this.#token ? { authorization: `Bearer ${this.#token}` } : {},
      json,
      method,
    );
    if (json && this.#connection.beforeWrite) checkBeforeWriting(exchange, this.#connection.beforeWrite);
    const response = await within(json ? WRITE_TIMEOUT_MS : READ_TIMEOUT_MS, exchange, responseOf(exchange)).catch(
      this.#noAnswer,
    );
    if (response.statusCode < 300) return exchange;
    throw this.#refusal(response, await this.#read(exchange).catch(() => undefined));
  }

  #read(exchange: Exchange): Promise<unknown> {
    return within(READ_TIMEOUT_MS, exchange, jsonOf(exchange, MAX_REPLY_BYTES)).catch(this.#noAnswer);
  }

  readonly #noAnswer = (error: NodeJS.ErrnoException): never => {
    if (error instanceof TooLargeError)
      throw new TrueForgeError(`TrueForge's reply is ${error.message}`, { tooLarge: true });
    const message = `TrueForge did not answer at TRUEFORGE_BASE_URL: ${this.#withoutToken(messageOf(error) || 'no connection')}`;
    throw new TrueForgeError(message, { neverSent: NEVER_CONNECTED.has(error.code ?? '') });
  };

  #refusal({ statusCode: status, headers }: Response, body: unknown): TrueForgeError {
    const said = (body as { error?: { message?: unknown } } | null | undefined)?.error?.message;
    const fromTrueForge = typeof said === 'string';
    const message =
      status === 401
        ? `TrueForge rejected ${this.#token ? 'the key' : 'a request with no key'} (401). Set TRUEFORGE_API_KEY or TRUEFORGE_API_KEY_FILE to a valid token`
        : `TrueForge answered ${status}${fromTrueForge ? `: ${this.#withoutToken(said).slice(0, 300)}` : ''}`;
    const retryAfterMs = Math.min(Number(headers['retry-after']) * 1000 || 0, 60_000);
    return new TrueForgeError(message, { status, fromTrueForge, retryAfterMs });
  }

  #withoutToken(text: string): string {
    return this.#token ? text.replaceAll(this.#token, '[key]') : text;
  }
}
