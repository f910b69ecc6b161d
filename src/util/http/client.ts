import { Agent as HttpAgent, request as httpRequest } from 'node:http';
import { Agent as HttpsAgent, request as httpsRequest } from 'node:https';
import got, { type Request, type RequestFunction, type Response } from 'got';
import { Observable } from 'rxjs';
import { type JsonClient, jsonOf, within } from './body.js';
import { stringifyJson } from '../json.js';

// The library uses this client, since importing undici would set the dispatcher of its host's `fetch`.

/** A request under way, which is also the stream of its reply's body. Destroying it cancels it. */
export type Exchange = Request;

export type Send = (url: string, headers: Record<string, string>, json?: object) => Exchange;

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
    stringifyJson,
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

export function gotJsonClient(): JsonClient {
  const send = httpClient();
  return ({ origin, path, headers, json, maxBytes, timeoutMs }) =>
    new Observable((subscriber) => {
      const exchange = send(origin + path, headers, json);
      within(timeoutMs, exchange, Promise.all([responseOf(exchange), jsonOf(exchange, maxBytes)])).then(
        ([{ statusCode, headers }, body]) => {
          subscriber.next({ statusCode, headers, body });
          subscriber.complete();
        },
        (error: unknown) => subscriber.error(error),
      );
      return () => exchange.readableEnded || exchange.destroy();
    });
}
