import type { IncomingHttpHeaders } from 'node:http';
import { StringDecoder } from 'node:string_decoder';
import { createParser } from 'eventsource-parser';
import type { Dispatcher } from 'undici';
import { frameOf } from '../../../util/http/sse.js';
import { type Headers, SESSION_HEADER } from '../protocol/headers.js';
import { type LineSplitter, lineSplitter } from '../protocol/lines.js';
import { serverMessages } from '../protocol/messages.js';
import { type Failure, type Receiver, tooLong, type Transfer } from './upstream.js';

const RETURNED = ['allow', 'retry-after'];

/** The cause by its code alone, since the message may hold an address, and that a secret. */
const codeOf = (error: Error): string => (error as NodeJS.ErrnoException).code ?? error.name;

/** A server's challenge is about the gateway's credentials, and a redirect could lead a client around the gateway. */
function refusalIn(status: number): Failure | undefined {
  if (status === 401 || status === 403) {
    return { problem: `refused the gateway's credentials with HTTP ${status}. Check its headers`, mayHaveRun: false };
  }
  return status >= 300 && status < 400
    ? { problem: `answered with a redirect, HTTP ${status}. Set its url to the new address`, mayHaveRun: status < 307 }
    : undefined;
}

/** Reads one HTTP response of a server's, and hands on each message as soon as it is whole. */
export class HttpTransfer implements Transfer {
  #controller: Dispatcher.DispatchController | undefined;
  #isOver = false;
  #status = 0;
  readonly #headers: Headers = {};
  readonly #chunks: Buffer[] = [];
  #size = 0;
  #lines: LineSplitter | undefined;
  #feed: ((chunk: Buffer) => void) | undefined;

  readonly handler: Dispatcher.DispatchHandler = {
    onRequestStart: (controller) => {
      this.#controller = controller;
      if (this.#isOver) this.cancel();
    },
    onResponseStart: (_controller, status, headers) => status >= 200 && this.#onHead(status, headers),
    onResponseData: (_controller, chunk) => {
      if (this.#feed) this.#feed(chunk);
      else if ((this.#size += chunk.length) > this.maxBytes) this.#failTooLarge();
      else this.#chunks.push(chunk);
    },
    onResponseEnd: () => this.#onEnd(),
    onResponseError: (_controller, error) => {
      const mayHaveRun = this.#controller !== undefined;
      this.#fail({
        problem: `${mayHaveRun ? 'broke off its answer' : 'cannot be reached'} (${codeOf(error)})`,
        mayHaveRun,
      });
    },
  };

  constructor(
    private readonly receiver: Receiver,
    private readonly maxBytes: number,
    private readonly onSession: (id: string) => void,
    private readonly isSubscription: boolean,
    private readonly onLog: (line: string) => void,
  ) {}

  cancel(): void {
    this.#isOver = true;
    this.#controller?.abort(new Error('cancelled'));
  }

  pause(): void {
    this.#controller?.pause();
  }

  resume(): void {
    this.#controller?.resume();
  }

  #onHead(status: number, headers: IncomingHttpHeaders): void {
    const refusal = refusalIn(status);
    if (refusal) return this.#fail(refusal);
    this.#status = status;
    if (headers[SESSION_HEADER]) this.onSession(String(headers[SESSION_HEADER]));
    for (const name of RETURNED) if (headers[name]) this.#headers[name] = String(headers[name]);
    const hasEvents = /^text\/event-stream/i.test(headers['content-type'] ?? '');
    // Some servers stream a subscription as lines of JSON.
    const hasLines = this.isSubscription && status === 200 && headers['content-length'] === undefined;
    if (!hasEvents && !hasLines) return;
    this.receiver.start({ status, isStream: true });
    if (hasEvents) this.#readEvents();
    else this.#readLines();
  }

  #readLines(): void {
    this.#lines = lineSplitter(this.maxBytes, (line) => {
      if (!Buffer.isBuffer(line)) return this.#failTooLarge();
      for (const message of this.#isOver ? [] : serverMessages(line.toString())) this.receiver.message(message);
    });
    this.#feed = this.#lines.feed;
  }

  #readEvents(): void {
    const { receiver } = this;
    const decoder = new StringDecoder();
    const parser = createParser({
      maxBufferSize: this.maxBytes,
      onEvent: (event) => {
        if (this.#isOver) return;
        if (event.data.length > this.maxBytes) return this.#failTooLarge();
        const messages = event.data ? serverMessages(event.data) : [];
        for (const message of messages) receiver.message(message, event);
        // Other data cannot be masked, and an `endpoint` event would lead a client around the gateway.
        if (messages.length === 0) receiver.frame(frameOf({ id: event.id, data: '' }), event.id);
      },
      onRetry: (ms) => this.#isOver || receiver.frame(`retry: ${ms}\n\n`),
      onComment: (text) => this.#isOver || receiver.frame(`: ${text}\n\n`),
      onError: ({ type }) => type === 'max-buffer-size-exceeded' && this.#failTooLarge(),
    });
    this.#feed = (chunk) => parser.feed(decoder.write(chunk));
  }

  #onEnd(): void {
    const status = this.#status;
    if (this.#isOver) return;
    this.#controller = undefined;
    this.#lines?.flush();
    if (!this.#feed) {
      const messages = this.#size > 0 ? serverMessages(Buffer.concat(this.#chunks).toString()) : [];
      if (messages.length === 0 && status >= 400) {
        const isRefusal = status < 500;
        return this.#fail({ problem: `answered HTTP ${status}`, mayHaveRun: !isRefusal, ...(isRefusal && { status }) });
      }
      this.receiver.start({ status, isStream: messages.length > 1, headers: this.#headers });
      for (const message of messages) this.receiver.message(message);
    }
    this.#isOver = true;
    this.receiver.end();
  }

  #failTooLarge(): void {
    this.#fail(tooLong(this.maxBytes));
  }

  #fail(failure: Failure): void {
    if (this.#isOver) return;
    this.cancel();
    // One with a status is the server's own refusal, such as that of a GET.
    if (failure.status === undefined) this.onLog(`The MCP server ${failure.problem}.`);
    this.receiver.fail(failure);
  }
}
