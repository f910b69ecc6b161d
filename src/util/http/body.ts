import type { IncomingHttpHeaders } from 'node:http';
import type { Readable } from 'node:stream';
import type { Observable } from 'rxjs';
import { parseJson } from '../json.js';

export class TooLargeError extends Error {
  constructor(maxBytes: number) {
    super(`over ${maxBytes / 2 ** 20} MiB`);
  }
}

export const timedOut = (ms: number): Error => new Error(`timed out after ${ms / 1000} s`);

export interface JsonRequest {
  readonly origin: string;
  /** With any query. */
  readonly path: string;
  readonly headers: Readonly<Record<string, string>>;
  /** With this it is a POST. */
  readonly json?: object;
  readonly maxBytes: number;
  /** For the whole exchange. */
  readonly timeoutMs: number;
}

export interface JsonReply {
  readonly statusCode: number;
  readonly headers: IncomingHttpHeaders;
  /** Undefined unless it is JSON. */
  readonly body: unknown;
}

/** Each subscription makes one request, which unsubscribing cancels. A reply of any status is a value. */
export type JsonClient = (request: JsonRequest) => Observable<JsonReply>;

/** The body, or undefined if it is not JSON. */
export function jsonOf(body: Readable, maxBytes: number): Promise<unknown> {
  return new Promise((resolve, reject) => {
    const chunks: Buffer[] = [];
    let size = 0;
    body.on('data', (chunk: Buffer) => {
      chunks.push(chunk);
      size += chunk.length;
      if (size <= maxBytes) return;
      reject(new TooLargeError(maxBytes));
      body.destroy();
    });
    body.on('end', () => resolve(parseJson(Buffer.concat(chunks).toString()))).on('error', reject);
    if (body.destroyed) reject(new Error('the connection was closed'));
  });
}

/** Fails a reply if `work` on it takes too long. The clients' own timeouts cannot bound a reply and spare a stream. */
export function within<T>(ms: number, body: Readable, work: Promise<T>): Promise<T> {
  const timer = setTimeout(() => body.destroy(timedOut(ms)), ms);
  const stop = (): void => clearTimeout(timer);
  body.once('close', stop);
  return work.finally(stop);
}
