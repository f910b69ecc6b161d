import { Agent as HttpAgent, request as httpRequest } from 'node:http';
import { Agent as HttpsAgent, request as httpsRequest } from 'node:https';
import type { Readable } from 'node:stream';
import got, { type Request, type RequestFunction, type Response } from 'got';
import { parseJson } from '../json.js';

/** A request under way, which is also the stream of its reply's body. Destroying it cancels it. */
export type Exchange = Request;

export type Send = (url: string, headers: Record<string, string>, json?: object) => Exchange;

export class TooLargeError extends Error {}

/** Node copies a request's options several times, and got would pass it thirty, nearly all of them undefined. */
const request: RequestFunction = (url, { agent, method, headers }) =>
  (url.protocol === 'https:' ? httpsRequest : httpRequest)(url, { agent, method, headers });

/**
 * Makes a sender of GETs, and of POSTs where there is `json`, over one pool of sockets. It retries nothing, which is
 * left to operators, and follows no redirect, so a key goes only where it was meant to.
 */
export function httpClient(): Send {
  // Idle sockets close before a server's usual 5 s, or a request could be written to one that is just closing.
  const pool = { keepAlive: true, timeout: 4000 };
  const client = got.extend({
    request,
    agent: { http: new HttpAgent(pool), https: new HttpsAgent(pool) },
    headers: { 'user-agent': 'trueforge-bridge' },
    retry: { limit: 0 },
    followRedirect: false,
    throwHttpErrors: false,
    // So that the bytes counted against a limit are the bytes kept.
    decompress: false,
  });
  return (url, headers, json) =>
    client(url, json ? { isStream: true, method: 'POST', headers, json } : { isStream: true, headers });
}

/** The status and headers. Its error listener stays, so that a later failure of an unread body harms nobody. */
export const responseOf = (exchange: Exchange): Promise<Response> =>
  new Promise((resolve, reject) => exchange.on('response', resolve).on('error', reject));

/** The body, or undefined if it is not JSON. */
export function jsonOf(body: Readable, maxBytes: number): Promise<unknown> {
  return new Promise((resolve, reject) => {
    const chunks: Buffer[] = [];
    let size = 0;
    body.on('data', (chunk: Buffer) => {
      chunks.push(chunk);
      size += chunk.length;
      if (size <= maxBytes) return;
      reject(new TooLargeError(`over ${maxBytes / 2 ** 20} MiB`));
      body.destroy();
    });
    body.on('end', () => resolve(parseJson(Buffer.concat(chunks).toString()))).on('error', reject);
    if (body.destroyed) reject(new Error('the connection was closed'));
  });
}

/** Fails a reply if `work` on it takes too long. The clients' own timeouts cannot bound a reply and spare a stream. */
export function within<T>(ms: number, body: Readable, work: Promise<T>): Promise<T> {
  const timer = setTimeout(() => body.destroy(new Error(`timed out after ${ms / 1000} s`)), ms);
  const stop = (): void => clearTimeout(timer);
  body.once('close', stop);
  return work.finally(stop);
}
