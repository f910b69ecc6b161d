import { on, once } from 'node:events';
import type { IncomingMessage, ServerResponse } from 'node:http';
import type { Refusal } from '../../core/keys/refusal.js';
import type { ErrorShape } from './api.js';
import { Refused, tooLarge } from './failures.js';
import type { Headers } from './headers.js';
import { inflated } from './inflate.js';
import type { AnswerRestorer } from './secrets/restore-answer.js';

/** What Anthropic accepts, and more than Gemini does. */
export const MAX_REQUEST_BYTES = 32 * 2 ** 20;
const CHUNKS_AHEAD = 16;
const KEEP_ALIVE_MS = 5000;
/** How long a client may take to send its request, or leave its answer unread. */
const PATIENCE_MS = 300_000;

/** nginx's status for it, which only the trace ever shows. */
export const CLIENT_LEFT: Refusal = { status: 499, code: 'client_closed', message: 'The client left.' };

/** The side of a request that faces whoever made it. */
export class Client {
  /** Why the request can go no further, once it cannot. */
  interruption: Refusal | undefined;
  /** Whatever the request is waiting for sets this. */
  onInterrupt: ((reason: Refused) => void) | undefined;
  /** Sent with any reply. */
  readonly headers: Headers = {};
  /** Puts back the secrets that were masked, in all that the client is sent. */
  restorer: AnswerRestorer | undefined;
  readonly arrivedAt = Date.now();
  #aborter: AbortController | undefined;
  #pending = '';
  #keepAlive: NodeJS.Timeout | undefined;
  #patience: NodeJS.Timeout | undefined;

  constructor(
    readonly request: IncomingMessage,
    private readonly response: ServerResponse,
    private readonly errors: ErrorShape,
  ) {
    response.on('close', () => {
      clearInterval(this.#keepAlive);
      clearTimeout(this.#patience);
      if (!response.writableEnded) this.interrupt(CLIENT_LEFT);
      // Many clients read a refusal only once they have sent the rest of their upload.
      else if (!request.complete) request.removeAllListeners('data').resume();
    });
  }

  get isStreaming(): boolean {
    return this.#keepAlive !== undefined;
  }

  get isBehind(): boolean {
    return this.response.writableNeedDrain;
  }

  /** Aborts, with the refusal, once the request can go no further. */
  get signal(): AbortSignal {
    this.#aborter ??= new AbortController();
    if (this.interruption) this.#aborter.abort(new Refused(this.interruption));
    return this.#aborter.signal;
  }

  interrupt(reason: Refusal): void {
    this.interruption ??= reason;
    this.#aborter?.abort(new Refused(this.interruption));
    this.onInterrupt?.(new Refused(this.interruption));
  }

  throwIfInterrupted(): void {
    if (this.interruption) throw new Refused(this.interruption);
  }

  /** The whole body, inflated if it came compressed. */
  body(): Promise<Buffer> {
    const encoding = this.request.headers['content-encoding']?.toLowerCase() || 'identity';
    const sent = this.#bytesSent();
    return encoding === 'identity' ? sent : sent.then((bytes) => inflated(bytes, encoding, MAX_REQUEST_BYTES));
  }

  /** A body of any length, as it arrives. */
  async *chunks(): AsyncGenerator<Buffer> {
    const { request, signal } = this;
    if (request.headers['content-encoding']) return void (yield await this.body());
    try {
      this.#waitOnClient();
      for await (const [chunk] of on(request, 'data', { signal, close: ['end'], highWaterMark: CHUNKS_AHEAD })) {
        this.#patience?.refresh();
        yield chunk;
      }
    } catch {
      throw new Refused(this.interruption ?? CLIENT_LEFT);
    } finally {
      if (!this.response.writableEnded) clearTimeout(this.#patience);
    }
  }

  #bytesSent(): Promise<Buffer> {
    const { request } = this;
    this.throwIfInterrupted();
    if (Number(request.headers['content-length']) > MAX_REQUEST_BYTES) throw tooLarge(MAX_REQUEST_BYTES);
    return new Promise((resolve, reject) => {
      let chunks: Buffer[] = [];
      let size = 0;
      this.onInterrupt = reject;
      this.#waitOnClient();
      request.on('data', (chunk: Buffer) => {
        size += chunk.length;
        if (size <= MAX_REQUEST_BYTES) chunks.push(chunk);
        else reject(tooLarge(MAX_REQUEST_BYTES));
      });
      request.on('end', () => {
        if (!this.response.writableEnded) clearTimeout(this.#patience);
        resolve(chunks.length === 1 ? chunks[0]! : Buffer.concat(chunks));
        chunks = [];
      });
    });
  }

  reply(status: number, headers: Headers, answer: string | Buffer): void {
    const body = this.restorer?.body(answer) ?? answer;
    const length = String(Buffer.byteLength(body));
    this.response.writeHead(status, Object.assign(headers, this.headers, { 'content-length': length })).end(body);
    if (this.response.writableLength > 0) this.#waitOnClient();
  }

  /** Sends a body of any length, no faster than the client reads it. */
  async pipe(status: number, headers: Headers, chunks: AsyncIterable<Buffer>): Promise<void> {
    const { response, signal } = this;
    response.writeHead(status, Object.assign(headers, this.headers)).flushHeaders();
    for await (const chunk of chunks) {
      if (response.write(chunk)) continue;
      this.#waitOnClient();
      await once(response, 'drain', { signal }).catch(() => this.throwIfInterrupted());
      clearTimeout(this.#patience);
    }
    response.end();
    if (response.writableLength > 0) this.#waitOnClient();
  }

  /** From here on the client hears something every few seconds, however long a call is kept back. */
  startStream(status: number, headers: Headers): void {
    this.response.writeHead(status, Object.assign(headers, this.headers));
    const sign = this.errors.takesComments ? ': keep-alive\n\n' : '\n\n';
    this.#keepAlive = setInterval(() => this.write(sign), KEEP_ALIVE_MS);
    setImmediate(() => this.#flush(true));
  }

  /** What is written in one turn of the event loop leaves in one packet. */
  write(masked: string): void {
    const frames = this.restorer?.frames(masked) ?? masked;
    if (frames === '') return;
    if (this.#pending === '') setImmediate(() => this.#flush(false));
    this.#pending += frames;
  }

  /** Tells programs, as Intutic does, that the text to come stands in for a refused call. */
  noteRefusal(rule: string | undefined, message: string): void {
    const code = 'TOOL_DENIED';
    if (!this.isStreaming) {
      this.headers['x-intutic-refusal'] = code;
      if (rule) this.headers['x-intutic-refusal-rule'] = rule.replace(/[^\x20-\x7e]/g, '?').slice(0, 256);
    } else if (this.errors.takesComments) {
      this.write(`: intutic-refusal ${JSON.stringify({ code, rule, message })}\n\n`);
    }
  }

  endStream(frames: string): void {
    clearInterval(this.#keepAlive);
    this.response.end(this.#pending + (this.restorer?.frames(frames, true) ?? frames));
    this.#pending = '';
    if (this.response.writableLength > 0) this.#waitOnClient();
  }

  whenCaughtUp(resume: () => void): void {
    this.#waitOnClient();
    this.response.once('drain', () => {
      clearTimeout(this.#patience);
      resume();
    });
  }

  /** `frame` is the provider's own, to end a stream with. */
  fail(refusal: Refusal, frame = this.errors.frame(refusal)): void {
    if (this.response.writableEnded) return;
    if (this.isStreaming) return this.endStream(frame);
    // Half a file must not pass for a whole one.
    if (this.response.headersSent) return void this.response.destroy();
    const headers = { 'content-type': 'application/json', ...refusal.headers };
    this.reply(refusal.status, headers, JSON.stringify(this.errors.body(refusal)));
  }

  /** What a client has half sent, or not read, takes memory for as long as its socket is open. */
  #waitOnClient(): void {
    clearTimeout(this.#patience);
    if (!this.response.destroyed) this.#patience = setTimeout(() => this.response.destroy(), PATIENCE_MS).unref();
  }

  #flush(evenIfEmpty: boolean): void {
    if (this.response.writableEnded) return;
    if (this.#pending !== '') {
      this.response.write(this.#pending);
      this.#keepAlive?.refresh();
    } else if (evenIfEmpty) this.response.flushHeaders();
    this.#pending = '';
  }
}
