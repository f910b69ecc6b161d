import { LRUCache } from 'lru-cache';
import type { Dispatcher } from 'undici';
import type { Headers } from './headers.js';
import type { Send } from './provider.js';

/** What the proxy adds to a Chat Completions stream. No JSON string can hold it, since its quotes are bare. */
const OPTION = ',"stream_options":{"include_usage":true}';
const NAMES_IT = /stream_?options|include_?usage/i;
const MAX_ERROR_BYTES = 64 * 1024;
/** A server may learn the option with its next upgrade. */
const REMEMBER_MS = 3_600_000;

type Handler = Parameters<Send>[2];

/** Keeps an answer of 400 or 422 from `handler` until it is known not to be about the option. */
function unlessRejected(handler: Handler, onRejected: () => void): Handler {
  let kept: { status: number; headers: Headers; body: Buffer } | undefined;
  const release = (controller: Dispatcher.DispatchController): void => {
    if (!kept) return;
    handler.onResponseStart(controller, kept.status, kept.headers);
    handler.onResponseData(controller, kept.body);
    kept = undefined;
  };
  return {
    onRequestStart: (controller) => handler.onRequestStart(controller),
    onResponseError: (controller, error) => handler.onResponseError(controller, error),
    onResponseStart(controller, status, headers) {
      if (status === 400 || status === 422) kept = { status, headers, body: Buffer.alloc(0) };
      else handler.onResponseStart(controller, status, headers);
    },
    onResponseData(controller, chunk) {
      if (!kept) return handler.onResponseData(controller, chunk);
      kept.body = Buffer.concat([kept.body, chunk]);
      if (kept.body.length > MAX_ERROR_BYTES) release(controller);
    },
    onResponseEnd(controller) {
      if (kept && NAMES_IT.test(kept.body.toString())) return onRejected();
      release(controller);
      handler.onResponseEnd(controller);
    },
  };
}

/** The proxy asks each stream for its usage, and some servers refuse to be asked. Those are asked again without. */
export class UsageOption {
  readonly #rejectedBy = new LRUCache<string, true>({ max: 1000, ttl: REMEMBER_MS });

  constructor(private readonly send: Send) {}

  /** For a request to which the proxy has added the option. */
  sendFor(model: string): Send {
    return (envelope, body, handler) => {
      const at = Buffer.isBuffer(body) ? body.lastIndexOf(OPTION) : -1;
      if (!Buffer.isBuffer(body) || at < 0) return this.send(envelope, body, handler);
      const without = (): Buffer => Buffer.concat([body.subarray(0, at), body.subarray(at + OPTION.length)]);
      const server = `${envelope.origin}${envelope.path.slice(0, 512)} ${model}`;
      if (this.#rejectedBy.has(server)) return this.send(envelope, without(), handler);

      // An error may only quote the request, so the option is to blame only if the request works without it.
      const remembering: Handler = {
        onRequestStart: (controller) => handler.onRequestStart(controller),
        onResponseStart: (controller, status, headers) => {
          if (status === 200) this.#rejectedBy.set(server, true);
          handler.onResponseStart(controller, status, headers);
        },
        onResponseData: (controller, chunk) => handler.onResponseData(controller, chunk),
        onResponseEnd: (controller) => handler.onResponseEnd(controller),
        onResponseError: (controller, error) => handler.onResponseError(controller, error),
      };
      const askAgain = (): void => this.send(envelope, without(), remembering);
      this.send(envelope, body, unlessRejected(handler, askAgain));
    };
  }
}
