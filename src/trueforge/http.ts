import { readFile } from 'node:fs/promises';
import { Agent as HttpAgent } from 'node:http';
import { Agent as HttpsAgent } from 'node:https';
import got, { type Request, type Response } from 'got';
import { messageOf } from '../errors.js';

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

export const isNotFound = (error: unknown): boolean =>
  failureOf(error).status === 404 && failureOf(error).fromTrueForge === true;

function textOf(body: Request): Promise<string> {
  return new Promise((resolve, reject) => {
    const chunks: Buffer[] = [];
    let size = 0;
    body.on('data', (chunk: Buffer) => {
      chunks.push(chunk);
      size += chunk.length;
      if (size <= MAX_REPLY_BYTES) return;
      reject(new TrueForgeError(`TrueForge sent a reply of over ${MAX_REPLY_BYTES} bytes`, { tooLarge: true }));
      body.destroy();
    });
    body.once('end', () => resolve(Buffer.concat(chunks).toString()));
    body.once('error', (error) => reject(new TrueForgeError(`TrueForge's reply broke off: ${error.message}`)));
  });
}

function jsonOrNothing(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

/** Requests to one TrueForge server. Nothing is retried here, except once with a fresh token. */
export class Http {
  readonly #connection: Connection;
  readonly #got: typeof got;
  #token: string | undefined;

  constructor(connection: Connection) {
    this.#connection = connection;
    this.#token = connection.apiKey;
    // Idle sockets close before the server's usual 5 s, or an answer could be written to one that is just closing.
    const pool = { keepAlive: true, timeout: 4000 };
    this.#got = got.extend({
      agent: { http: new HttpAgent(pool), https: new HttpsAgent(pool) },
      retry: { limit: 0 },
      followRedirect: false,
      throwHttpErrors: false,
      decompress: false,
      headers: { 'user-agent': 'trueforge-bridge' },
    });
  }

  urlOf(path: string): string {
    return `${this.#connection.baseUrl}/api/v1${path}`;
  }

  /** A GET, or a POST if there is a body. Resolves with the reply's body once a 2xx status has arrived. */
  async open(path: string, body?: object): Promise<Request> {
    const token = this.#token;
    try {
      return await this.#send(path, body);
    } catch (error) {
      const { apiKeyFile } = this.#connection;
      if (failureOf(error).status !== 401 || !apiKeyFile) throw error;
      this.#token = (await readFile(apiKeyFile, 'utf8').catch(() => token))?.trim();
      if (this.#token === token) throw error;
      return this.#send(path, body);
    }
  }

  async getJson(path: string): Promise<unknown> {
    const json = jsonOrNothing(await this.#read(await this.open(path)));
    if (json === undefined) throw new TrueForgeError('TRUEFORGE_BASE_URL answered with something other than JSON');
    return json;
  }

  async #send(path: string, json: object | undefined): Promise<Request> {
    const request = this.#got.stream(this.urlOf(path), {
      headers: this.#token ? { authorization: `Bearer ${this.#token}` } : {},
      ...(json && { method: 'POST', json }),
    });
    const responded = new Promise<Response>((resolve, reject) => request.once('response', resolve).on('error', reject));
    const response = await withDeadline(request, json ? WRITE_TIMEOUT_MS : READ_TIMEOUT_MS, responded).catch(
      (error: { code?: string }) => {
        throw new TrueForgeError(
          `TrueForge did not answer at TRUEFORGE_BASE_URL: ${this.#withoutToken(messageOf(error))}`,
          {
            neverSent: NEVER_CONNECTED.has(error.code ?? ''),
          },
        );
      },
    );
    if (response.statusCode < 300) return request;
    throw this.#refusal(response, await this.#read(request).catch(() => ''));
  }

  #read(body: Request): Promise<string> {
    return withDeadline(body, READ_TIMEOUT_MS, textOf(body));
  }

  #refusal({ statusCode: status, headers }: Response, text: string): TrueForgeError {
    const said = (jsonOrNothing(text) as { error?: { message?: unknown } } | null | undefined)?.error?.message;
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

/** Ends the request if `work` on it takes too long. got's own timeouts cannot bound a reply and spare a stream. */
function withDeadline<T>(request: Request, ms: number, work: Promise<T>): Promise<T> {
  const timer = setTimeout(() => request.destroy(new Error(`timed out after ${ms / 1000} s`)), ms);
  return work.finally(() => clearTimeout(timer));
}
