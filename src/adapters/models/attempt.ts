import { StringDecoder } from 'node:string_decoder';
import { createParser } from 'eventsource-parser';
import type { Answer, Api, AnswerContext, Relay, Report } from './api.js';
import type { Client } from './client.js';
import { parseAnswer, unreadableAnswer } from './failures.js';
import { forClient, type Headers } from './headers.js';
import { UpstreamRequest, type Receiver } from './provider.js';

/** One question to the provider, and its answer. A stream's text goes to the client as it comes. */
export class Attempt implements Receiver {
  readonly flight = new UpstreamRequest(this);
  /** Zero until the provider answers. */
  status = 0;
  headers: Headers = {};
  /** Present once a streamed answer has begun. */
  relay: Relay | undefined;
  /** How many events it has had. */
  events = 0;
  #feed: ((chunk: Buffer | string) => void) | undefined;
  #chunks: Buffer[] = [];
  #whole: Report = {};

  constructor(
    private readonly client: Client,
    /** Absent if no stream was asked for. */
    private readonly newRelay: (() => Relay) | undefined,
  ) {}

  get isError(): boolean {
    return this.status >= 400;
  }

  /** The body, unless it was streamed. */
  get body(): Buffer {
    if (this.#chunks.length !== 1) this.#chunks = [Buffer.concat(this.#chunks)];
    return this.#chunks[0]!;
  }

  start(status: number, headers: Headers): void {
    this.status = status;
    this.headers = forClient(headers);
    if (this.isError || !this.newRelay) return;
    if (String(headers['content-type']).startsWith('application/json')) {
      if (this.client.isStreaming) throw unreadableAnswer('it is not a stream');
      return;
    }

    const relay = (this.relay = this.newRelay());
    if (!this.client.isStreaming) this.client.startStream(status, this.headers);
    const decoder = new StringDecoder();
    const parser = createParser({
      onEvent: (event) => {
        this.events++;
        if (event.data && !relay.isOver) this.client.write(relay.push(event));
      },
    });
    this.#feed = (chunk) => parser.feed(decoder.write(chunk));
  }

  data(chunk: Buffer): void {
    if (!this.#feed) return void this.#chunks.push(chunk);
    this.#feed(chunk);
    if (this.relay?.isOver) this.flight.land();
    else if (this.client.isBehind) this.flight.pauseUntil((resume) => this.client.whenCaughtUp(resume));
  }

  /** Ask once the flight has landed, and not of an error. Throws unless the answer is whole. */
  answer(api: Api, context: AnswerContext): Answer {
    if (!this.relay) return (this.#whole = api.whole(parseAnswer(this.body.toString()), context));
    // Some servers leave out the blank line after their last event.
    this.#feed?.('\n\n');
    return this.relay.end();
  }

  report(): Report {
    return this.relay?.report() ?? this.#whole;
  }
}
