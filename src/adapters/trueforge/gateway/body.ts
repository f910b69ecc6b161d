import type { IncomingMessage } from 'node:http';
import { finished } from 'node:stream';
import { isObject } from '../../../policy/call.js';
import { isDeeperThan, parseJsonOrThrow } from '../../../util/json.js';
import { GatewayError } from './errors.js';
import type { JsonObject } from './json.js';

/** TrueForge's own default. */
export const DEFAULT_MAX_BODY_BYTES = 30 * 2 ** 20;
/** How many bodies of the largest size can be on their way in at once. */
const LARGEST_AT_ONCE = 4;
/** A body up to this size is always read, so that uploads cannot keep out ordinary messages. */
const SMALL_BYTES = 64 * 2 ** 10;
/** Far more than a spec's schemas need, and far less than would overflow the stack of whoever walks the body. */
const MAX_DEPTH = 200;

const JSON_TYPE = /^application\/(?:[a-z.-]+\+)?json\s*(?:;|$)/i;
const OTHER_CHARSET = /;\s*charset=(?!"?utf-?8\b)/i;

/** It also drops a byte-order mark. */
const UTF8 = new TextDecoder('utf-8', { fatal: true });

function parseBody(bytes: Buffer): JsonObject {
  let value: unknown;
  try {
    value = parseJsonOrThrow(UTF8.decode(bytes));
  } catch {
    throw new GatewayError(400, 'The request body is not valid JSON in UTF-8.');
  }
  if (!isObject(value)) throw new GatewayError(400, 'The request body must be a JSON object.');
  if (isDeeperThan(MAX_DEPTH, value)) throw new GatewayError(400, `The request body nests over ${MAX_DEPTH} levels.`);
  return value;
}

/** Reads the JSON bodies of requests, within a limit for each and a limit for all together. */
export class BodyReader {
  #buffered = 0;

  constructor(private readonly maxBytes: number) {}

  async read(request: IncomingMessage, { optional = false } = {}): Promise<JsonObject> {
    const { 'content-type': type = '', 'content-encoding': encoding = 'identity' } = request.headers;
    if (Number(request.headers['content-length']) > this.maxBytes) throw this.#tooLarge();
    if (encoding.toLowerCase() !== 'identity') throw new GatewayError(415, 'Send the request body uncompressed.');
    const bytes = await this.#collect(request);
    if (optional && bytes.length === 0) return {};
    // TrueForge would ignore the body, and start a turn all the same.
    if (!JSON_TYPE.test(type) || OTHER_CHARSET.test(type)) {
      throw new GatewayError(415, 'Send the request body as UTF-8 JSON, with "Content-Type: application/json".');
    }
    return parseBody(bytes);
  }

  /** After a refusal the rest is read and dropped, as a client that is still sending would miss the reply otherwise. */
  async #collect(request: IncomingMessage): Promise<Buffer> {
    const chunks: Buffer[] = [];
    let size = 0;
    try {
      await new Promise<void>((resolve, reject) => {
        request.on('data', (chunk: Buffer) => {
          chunks.push(chunk);
          size += chunk.length;
          this.#buffered += chunk.length;
          if (size > this.maxBytes) reject(this.#tooLarge());
          else if (size > SMALL_BYTES && this.#buffered > LARGEST_AT_ONCE * this.maxBytes) {
            reject(new GatewayError(429, 'The gateway is receiving too many large requests. Try again shortly.'));
          }
        });
        finished(request, (error) =>
          error ? reject(new GatewayError(400, 'The request body was cut short.')) : resolve(),
        );
      });
      return Buffer.concat(chunks);
    } finally {
      request.removeAllListeners('data');
      this.#buffered -= size;
      // The request can outlive this by hours, and its listeners keep the list alive.
      chunks.length = 0;
    }
  }

  #tooLarge(): GatewayError {
    return new GatewayError(413, `The request body is over the gateway's limit of ${this.maxBytes} bytes.`);
  }
}
