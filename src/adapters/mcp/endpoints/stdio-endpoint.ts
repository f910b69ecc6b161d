import type { Readable, Writable } from 'node:stream';
import { BehaviorSubject, firstValueFrom, fromEvent, merge, type Observable, shareReplay, skip, take } from 'rxjs';
import type { Origin } from '../calls/decider.js';
import { ClientSession, type Reply } from '../client-session.js';
import { BadMessage, readClientMessage, tooLarge } from '../protocol/client-message.js';
import { readLines } from '../protocol/lines.js';
import { idOfLongLine, isLongResponse } from '../protocol/long-line.js';
import { ERROR, errorResponse, idKey, isRequest, isResponse, type Message } from '../protocol/messages.js';
import { relay } from '../relay.js';
import type { GovernedServer } from '../server.js';

/** Emits, also to a late subscriber, once a client has closed its end. */
export function endOf(input: Readable): Observable<unknown> {
  const ended = merge(fromEvent(input, 'end'), fromEvent(input, 'error')).pipe(take(1), shareReplay(1));
  ended.subscribe();
  return ended;
}

/** Serves one server to the one client that has started this process. */
export class StdioEndpoint {
  readonly #session: ClientSession;
  readonly #unanswered = new BehaviorSubject(0);
  /** The ids of the server's requests that the client has not answered. */
  readonly #asked = new Map<string, unknown>();
  #hasClientLeft = false;

  constructor(
    server: GovernedServer,
    private readonly origin: Origin,
    private readonly output: Writable,
  ) {
    this.#session = new ClientSession(server, origin.identity);
  }

  /** Resolves once the input has ended, and every request in it has been answered. */
  async serve(input: Readable): Promise<void> {
    const { maxBytes } = this.#session.server.context;
    const ended = endOf(input);
    this.#relay();
    readLines(input, maxBytes, (line) => {
      try {
        if (!Buffer.isBuffer(line)) throw tooLarge(maxBytes, isLongResponse(line) ? null : idOfLongLine(line));
        this.#relay(readClientMessage(line));
      } catch (error) {
        if (!(error instanceof BadMessage)) throw error;
        this.#write(error.response);
      }
    });
    await firstValueFrom(ended);
    this.#hasClientLeft = true;
    this.#refuseQuestions();
    await this.answered();
  }

  async answered(): Promise<void> {
    while (this.#unanswered.value > 0) await firstValueFrom(this.#unanswered.pipe(skip(1)));
  }

  #relay(message?: Message): void {
    if (message && isResponse(message)) this.#asked.delete(idKey(message.json.id));
    // A subscription is never answered.
    let isAwaited = !!message && isRequest(message) && message.json.method !== 'subscriptions/listen';
    if (isAwaited) this.#unanswered.next(this.#unanswered.value + 1);
    let isOver = false;
    const reply: Reply = {
      hasStarted: true,
      start: () => undefined,
      frame: () => undefined,
      message: (answer) => isOver || this.#write(answer),
      end: () => {
        if (isAwaited) this.#unanswered.next(this.#unanswered.value - 1);
        isAwaited = false;
        isOver = true;
      },
    };
    relay(this.#session, { message, headers: {}, origin: this.origin, reply });
  }

  #write(message: Message): void {
    this.output.write(`${message.text}\n`);
    if (isRequest(message)) this.#asked.set(idKey(message.json.id), message.json.id);
    if (this.#hasClientLeft) this.#refuseQuestions();
  }

  /** Or a call that has asked the client something would never end. */
  #refuseQuestions(): void {
    for (const id of [...this.#asked.values()]) this.#relay(errorResponse(id, ERROR.transport, 'The client has gone.'));
  }
}
