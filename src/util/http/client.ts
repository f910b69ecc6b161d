import { Agent as HttpAgent, request as httpRequest } from 'node:http';
import { Agent as HttpsAgent, request as httpsRequest } from 'node:https';
import got, { type HandlerFunction, type Request, type RequestFunction, type Response } from 'got';

/** A request under way, which is also the stream of its reply's body. Destroying it cancels it. */
export type Exchange = Request;

export type WriteMethod = 'POST' | 'PUT' | 'PATCH';

export type Send = (url: string, headers: Record<string, string>, json?: object, method?: WriteMethod) => Exchange;

export class TooLargeError extends Error {}

/** Node copies a request's options several times, and got would pass it thirty, nearly all of them undefined. */
const request: RequestFunction = (url, { agent, method, headers }) =>
  (url.protocol === 'https:' ? httpsRequest : httpRequest)(url, { agent, method, headers });

/**
 * got builds those options on a spread of `cacheOptions`, which we do not use. On Node 20 that makes new hidden classes
 * for every request, at a fifth of its cost, unless the object that is spread has had a key deleted.
 */
const spareHiddenClasses: HandlerFunction = (options, next) => {
  delete options.cacheOptions.shared;
  return next(options);
};

/**
 * Makes a sender of GETs, and of writes where there is `json`, over one pool of sockets. It retries nothing, which is
 * left to operators, and follows no redirect, so a key goes only where it was meant to.
 */
export function httpClient(): Send {
  // Idle sockets close before a server's usual 5 s, or a request could be written to one that is just closing.
  const pool = { keepAlive: true, timeout: 4000 };
  const client = got.extend({
    request,
    handlers: [spareHiddenClasses],
    agent: { http: new HttpAgent(pool), https: new HttpsAgent(pool) },
    headers: { 'user-agent': 'trueforge-bridge' },
    retry: { limit: 0 },
    followRedirect: false,
    throwHttpErrors: false,
    // So that the bytes counted against a limit are the bytes kept.
    decompress: false,
  });
  return (url, headers, json, method = 'POST') =>
    client(url, json ? { isStream: true, method, headers, json } : { isStream: true, headers });
}

/** The status and headers. Its error listener stays, so that a later failure of an unread body harms nobody. */
export const responseOf = (exchange: Exchange): Promise<Response> =>
  new Promise((resolve, reject) => exchange.on('response', resolve).on('error', reject));

function parseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

/** The body, or undefined if it is not JSON. */
export function jsonOf(exchange: Exchange, maxBytes: number): Promise<unknown> {
  return new Promise((resolve, reject) => {
    const chunks: Buffer[] = [];
    let size = 0;
    exchange.on('data', (chunk: Buffer) => {
      chunks.push(chunk);
      size += chunk.length;
      if (size <= maxBytes) return;
      reject(new TooLargeError(`over ${maxBytes / 2 ** 20} MiB`));
      exchange.destroy();
    });
    exchange.on('end', () => resolve(parseJson(Buffer.concat(chunks).toString()))).on('error', reject);
    if (exchange.destroyed) reject(new Error('the connection was closed'));
  });
}

/** Fails the exchange if `work` on it takes too long. got's own timeouts cannot bound a reply and spare a stream. */
export function within<T>(ms: number, exchange: Exchange, work: Promise<T>): Promise<T> {
  const timer = setTimeout(() => exchange.destroy(new Error(`timed out after ${ms / 1000} s`)), ms);
  const stop = (): void => clearTimeout(timer);
  exchange.once('close', stop);
  return work.finally(stop);
}
