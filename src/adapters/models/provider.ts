import type { Readable, Transform } from 'node:stream';
import { createBrotliDecompress, createUnzip } from 'node:zlib';
import { Agent, type Dispatcher } from 'undici';
import { ProviderFailure, unreadableAnswer } from './failures.js';
import type { Envelope, Headers } from './headers.js';

const MAX_ANSWER_BYTES = 128 * 2 ** 20;

/** Asked for or not, a compressed answer must be read to be governed. */
const DECODERS = new Map<unknown, () => Transform>([
  ['gzip', createUnzip],
  ['deflate', createUnzip],
  ['br', createBrotliDecompress],
]);

/** What either method throws ends the request. */
export interface Receiver {
  start(status: number, headers: Headers): void;
  data(chunk: Buffer): void;
}

/** undici's own messages can name the provider's address, which a client may have no right to know. */
export function failureOf({ code = 'no code' }: NodeJS.ErrnoException): ProviderFailure {
  return /^UND_ERR_(?:HEADERS|BODY)_TIMEOUT$/.test(code)
    ? new ProviderFailure('upstream_stalled', 'The provider fell silent.')
    : new ProviderFailure('upstream_failed', `The connection to the provider failed (${code}).`);
}

/** One request to a provider. */
export class UpstreamRequest implements Handler {
  /** Resolves once the receiver has had the whole body. */
  readonly landed: Promise<void>;
  #resolve!: () => void;
  #reject!: (error: unknown) => void;
  #controller: Dispatcher.DispatchController | undefined;
  #decoder: Transform | undefined;
  #abortedBy: Error | undefined;
  #bytes = 0;

  constructor(private readonly receiver: Receiver) {
    this.landed = new Promise((resolve, reject) => {
      this.#resolve = resolve;
      this.#reject = reject;
    });
  }

  /** Whether the provider may have had the request. */
  get tookOff(): boolean {
    return this.#controller !== undefined;
  }

  /** For a receiver that has all that it needs. The rest is still read, so that the connection can be used again. */
  land(): void {
    this.#resolve();
  }

  abort(reason: Error): void {
    this.#abortedBy ??= reason;
    this.#reject(reason);
    this.#decoder?.destroy();
    this.#controller?.abort(reason);
  }

  pauseUntil(ready: (resume: () => void) => void): void {
    if (this.#controller?.paused) return;
    this.#controller?.pause();
    ready(() => this.#controller?.resume());
  }

  onRequestStart(controller: Dispatcher.DispatchController): void {
    this.#controller = controller;
    if (this.#abortedBy) controller.abort(this.#abortedBy);
  }

  onResponseStart(_controller: unknown, status: number, headers: Headers): void {
    if (status < 200) return;
    const encoding = headers['content-encoding'] ?? 'identity';
    this.#decoder = DECODERS.get(encoding)?.()
      .on('data', (chunk: Buffer) => this.#receive(chunk))
      .on('end', this.#resolve)
      .on('error', () => this.abort(unreadableAnswer('it does not decompress')));
    if (!this.#decoder && encoding !== 'identity') return this.abort(unreadableAnswer('its encoding is unknown'));
    // A client that followed one would be talking to the provider with nobody between them.
    if (status >= 300 && status < 400) return this.abort(unreadableAnswer('it is a redirect'));
    this.#guarded(() => this.receiver.start(status, headers));
  }

  onResponseData(_controller: unknown, chunk: Buffer): void {
    if (this.#decoder) this.#decoder.write(chunk);
    else this.#receive(chunk);
  }

  onResponseEnd(): void {
    if (this.#decoder) this.#decoder.end();
    else this.#resolve();
  }

  onResponseError(_controller: unknown, error: Error): void {
    this.#decoder?.destroy();
    this.#reject(failureOf(error));
  }

  #receive(chunk: Buffer): void {
    this.#bytes += chunk.length;
    if (this.#bytes > MAX_ANSWER_BYTES) this.abort(unreadableAnswer(`it is over ${MAX_ANSWER_BYTES / 2 ** 20} MiB`));
    else if (!this.#abortedBy) this.#guarded(() => this.receiver.data(chunk));
  }

  #guarded(work: () => void): void {
    try {
      work();
    } catch (error) {
      this.abort(error as Error);
    }
  }
}

/** Hears how a request goes. */
interface Handler {
  onRequestStart(controller: Dispatcher.DispatchController): void;
  onResponseStart(controller: Dispatcher.DispatchController, status: number, headers: Headers): void;
  onResponseData(controller: Dispatcher.DispatchController, chunk: Buffer): void;
  onResponseEnd(controller: Dispatcher.DispatchController): void;
  onResponseError(controller: Dispatcher.DispatchController, error: Error): void;
}

export type Send = (envelope: Envelope, body: Buffer | Readable | undefined, handler: Handler) => void;

/** Sends over one pool of sockets, with no retry and no redirect. A provider may stay silent for `idleMs`. */
export function providerClient(idleMs: number): Send {
  const agent = new Agent({ headersTimeout: idleMs, bodyTimeout: idleMs });
  return ({ origin, method, path, headers }, body, handler) =>
    void agent.dispatch({ origin, method, path, headers, body }, handler);
}
