import type { Headers } from '../protocol/headers.js';
import type { Message } from '../protocol/messages.js';

export interface Head {
  readonly status: number;
  readonly isStream: boolean;
  readonly headers?: Headers;
}

/** The fields of a server-sent event, apart from its data. */
export interface EventFields {
  readonly id?: string | undefined;
  readonly event?: string | undefined;
}

export interface Failure {
  /** What the server did, to follow its name in a sentence. */
  readonly problem: string;
  /** False only if it is certain that the server did not act on the request. */
  readonly mayHaveRun: boolean;
  /** For the client, in place of 502. */
  readonly status?: number;
}

/** Takes a server's answer to one request. The last call is to `end` or `fail`, and `fail` may also be the first. */
export interface Receiver {
  start(head: Head): void;
  message(message: Message, fields?: EventFields): void;
  /** A part of a stream that has no message, such as a comment. `id` is where a client could resume. */
  frame(text: string, id?: string): void;
  end(): void;
  fail(failure: Failure): void;
}

/** An answer that is under way. After `cancel`, its receiver hears no more. */
export interface Transfer {
  cancel(): void;
  pause(): void;
  resume(): void;
}

export const NO_TRANSFER: Transfer = { cancel: () => undefined, pause: () => undefined, resume: () => undefined };

/** One client's connection to a server. It never sends anything twice. */
export interface Channel {
  post(message: Message, headers: Headers, receiver: Receiver): Transfer;
  /** Opens the stream on which the server speaks first. */
  listen(headers: Headers, receiver: Receiver): Transfer;
  close(): void;
}

/** An MCP server, whichever transport it has. */
export interface Upstream {
  /** `owner` is whose key the client has, and `first` the first message that it sent. */
  connect(owner: string, first?: Message): Channel;
  stop(): Promise<void>;
}

export const tooLong = (maxBytes: number): Failure => ({
  problem: `sent a message of over ${maxBytes} bytes (BRIDGE_MCP_MAX_BYTES)`,
  mayHaveRun: true,
});

export const NO_ANSWER: Failure = { problem: 'ended its answer with no result', mayHaveRun: true };
