import type { ServerResponse } from 'node:http';
import { frameOf } from '../../../util/http/sse.js';
import type { Reply } from '../client-session.js';
import type { Headers } from '../protocol/headers.js';
import { isResponse, type Message } from '../protocol/messages.js';
import type { EventFields, Head, Transfer } from '../upstreams/upstream.js';

const STREAM = { 'content-type': 'text/event-stream', 'cache-control': 'no-cache', 'x-accel-buffering': 'no' };
const JSON_TYPE = { 'content-type': 'application/json' };
/** A stdio server cannot be paused for one client, so one that falls this far behind is dropped. */
const MOST_UNREAD = 64 * 2 ** 20;

/** Writes the answer to one HTTP request, as JSON or as a stream of events. */
export class HttpReply implements Reply {
  transfer: Transfer | undefined;
  onLeft: (() => void) | undefined;
  /** Sent with a successful answer. */
  headers: Headers | undefined;
  #head: Head | undefined;
  #isOver = false;
  #wasQuiet = false;

  constructor(
    private readonly response: ServerResponse,
    /** Whether it answers a JSON-RPC request, for a client that takes a stream. */
    public canStream: boolean,
    onClose: () => void,
  ) {
    response.on('close', () => {
      const hasLeft = !this.#isOver;
      this.#isOver = true;
      if (hasLeft) this.onLeft?.();
      // Whatever is still being read must not wait for this client.
      this.transfer?.resume();
      onClose();
    });
  }

  get hasStarted(): boolean {
    return this.#head !== undefined;
  }

  start(head: Head): void {
    if (this.#head ?? this.#isOver) return;
    this.#head = head;
    if (!head.isStream) return;
    this.#writeHead(STREAM);
    // An answer that is there already shares a packet with its head.
    const { socket } = this.response;
    socket?.cork();
    this.response.flushHeaders();
    process.nextTick(() => socket?.uncork());
  }

  message(message: Message, fields?: EventFields): void {
    if (this.#head?.isStream)
      return this.frame(frameOf({ event: 'message', id: fields?.id, data: message.text.replaceAll('\r', ' ') }));
    if (this.#isOver || !isResponse(message)) return;
    this.#isOver = true;
    this.#writeHead({ ...JSON_TYPE, 'content-length': String(Buffer.byteLength(message.text)) });
    this.response.end(message.text);
  }

  frame(text: string): void {
    const { response } = this;
    if (this.#isOver) return;
    this.#wasQuiet = false;
    if (response.writableLength > MOST_UNREAD) return void response.destroy();
    const wasFull = response.writableNeedDrain;
    if (response.write(text) || wasFull) return;
    this.transfer?.pause();
    response.once('drain', () => this.transfer?.resume());
  }

  end(): void {
    if (this.#isOver) return;
    // A request that was cancelled gets no response.
    this.start({ status: 200, isStream: true });
    this.#isOver = true;
    if (!this.#head!.isStream) this.#writeHead({ 'content-length': '0' });
    this.response.end();
  }

  /** Called at steady times. Node's `fetch`, and load balancers, drop an answer that stays silent. */
  keepAlive(): void {
    if (this.#wasQuiet && this.canStream) this.start({ status: 200, isStream: true });
    if (this.#wasQuiet && this.#head?.isStream) this.frame(': keep-alive\n\n');
    this.#wasQuiet = true;
  }

  #writeHead(own: Headers): void {
    const { status, headers } = this.#head!;
    this.response.writeHead(status, { ...headers, ...(status < 300 && this.headers), ...own });
  }
}
