import { messageOf } from '../../util/errors.js';
import { type Pausable, runAtOnce, runInSlices } from '../../util/slices.js';
import { maskedResult } from './calls/results.js';
import type { ClientRequest, ClientSession, OpenRequest } from './client-session.js';
import type { Headers } from './protocol/headers.js';
import {
  ERROR,
  errorResponse,
  idKey,
  isRequest,
  isResponse,
  isStateless,
  type Message,
  objectOf,
} from './protocol/messages.js';
import {
  type EventFields,
  type Failure,
  type Head,
  NO_ANSWER,
  type Receiver,
  type Transfer,
} from './upstreams/upstream.js';

/** A message of more characters is masked a slice at a time, so that other requests are not kept waiting. */
const LONG_MESSAGE = 32 * 1024;

/** The methods, beside `tools/call`, that bring content for a model to read. */
const CARRIES_RESULT = new Set<unknown>([
  'tasks/result',
  'tasks/get',
  'notifications/tasks',
  'resources/read',
  'prompts/get',
]);

/**
 * Passes one request to the server, and its answer back. Only lists of tools, and results, are changed on the way.
 * An MCP SDK would drop the fields that it does not know, and round long numbers.
 */
export class Exchange implements Receiver, OpenRequest {
  readonly id: string | undefined;
  protected status = 200;
  protected transfer: Transfer | undefined;
  /** The server has given an event id, so the client can fetch the rest on another stream. */
  protected isResumable = false;
  #isAnswered: boolean;
  /** Present once a long message has come. What follows it must not overtake it. */
  #backlog: Promise<unknown> | undefined;

  constructor(
    protected readonly session: ClientSession,
    protected readonly request: ClientRequest,
  ) {
    const { message, reply } = request;
    this.id = message && isRequest(message) ? idKey(message.json.id) : undefined;
    this.#isAnswered = this.id === undefined;
    session.open.add(this);
    reply.onLeft = () => this.onLeft();
  }

  send(message = this.request.message, headers: Headers = this.request.headers): void {
    const { channel } = this.session;
    this.transfer = message ? channel.post(message, headers, this) : channel.listen(headers, this);
    this.request.reply.transfer = this.transfer;
  }

  start(head: Head): void {
    this.status = head.status;
    this.request.reply.start(head);
    if (head.status === 404) this.#lose();
  }

  message(message: Message, fields?: EventFields): void {
    this.#noteEvent(fields?.id);
    const { reply } = this.request;
    if (!this.#backlog && message.text.length <= LONG_MESSAGE)
      return reply.message(runAtOnce(this.#shown(message)), fields);
    this.#enqueue(async () => reply.message(await runInSlices(this.#shown(message)), fields));
  }

  frame(text: string, id?: string): void {
    this.#noteEvent(id);
    this.#inOrder(() => this.request.reply.frame(text));
  }

  end(): void {
    this.#inOrder(() => {
      if (!this.#isAnswered && !this.isResumable) return this.onFailure(NO_ANSWER);
      this.request.reply.end();
      if (this.#isAnswered) this.session.open.delete(this);
    });
  }

  fail(failure: Failure): void {
    this.#inOrder(() => this.onFailure(failure));
  }

  cancel(): void {
    this.transfer?.cancel();
    this.session.open.delete(this);
    this.request.reply.end();
  }

  abort(): void {
    this.transfer?.cancel();
    this.fail({ problem: 'was disconnected by the gateway', mayHaveRun: this.transfer !== undefined });
  }

  *takeResponse(response: Message): Pausable<Message> {
    this.#isAnswered = true;
    this.session.open.delete(this);
    try {
      return yield* this.shownResponse(response);
    } catch (error) {
      return this.withheld(
        `The answer of the MCP server ${this.session.server.name} was withheld. ${messageOf(error)}`,
      );
    }
  }

  /** Ends the request with the gateway's own word. */
  protected answer(response: Message, status = 200): void {
    const { reply, message } = this.request;
    this.session.open.delete(this);
    const isNeeded = !this.#isAnswered || (this.id === undefined && !reply.hasStarted);
    this.#isAnswered = true;
    if (isNeeded) {
      reply.start({ status, isStream: false });
      reply.message(response);
    }
    reply.end();
    if (status === 404 || (isNeeded && message?.json.method === 'initialize')) this.#lose();
  }

  protected onFailure(failure: Failure): void {
    const { message } = this.request;
    const text = `The MCP server ${this.session.server.name} ${failure.problem}.`;
    this.answer(errorResponse(message?.json.id, ERROR.transport, text), failure.status ?? 502);
  }

  protected onLeft(): void {
    if (this.isResumable && !this.#isAnswered) this.transfer?.cancel();
    else this.cancel();
  }

  protected withheld(text: string): Message {
    return errorResponse(this.request.message?.json.id, ERROR.internal, text);
  }

  protected *shownResponse(response: Message): Pausable<Message> {
    const { message, origin } = this.request;
    const method = message?.json.method;
    if (method === 'initialize' && response.json.error) this.#lose();
    if (method === 'tools/list' && response.json.result) return this.session.server.tools.shown(response, origin);
    return CARRIES_RESULT.has(method) ? yield* maskedResult(this.session, response, message) : response;
  }

  #inOrder(step: () => void): void {
    if (this.#backlog) this.#enqueue(step);
    else step();
  }

  #enqueue(step: () => unknown): void {
    this.#backlog = Promise.resolve(this.#backlog).then(step).catch(this.session.server.context.onError);
  }

  *#shown(message: Message): Pausable<Message> {
    const { session } = this;
    const { id, method } = message.json;
    if (method === 'notifications/tools/list_changed') session.server.tools.forget();
    if (!isResponse(message) && !CARRIES_RESULT.has(method)) return message;

    if (isResponse(message)) {
      // An error about the request as a whole has no id.
      const isOwn = idKey(id) === this.id || (id ?? null) === null;
      const asker = isOwn && !this.#isAnswered ? this : [...session.open].findLast((open) => open.id === idKey(id));
      if (asker) return yield* asker.takeResponse(message);
    }
    // Nothing says what this answers, so it gets the care of both kinds.
    try {
      const isList = Array.isArray(objectOf(message.json.result).tools);
      return yield* maskedResult(session, isList ? session.server.tools.shown(message, this.request.origin) : message);
    } catch (error) {
      return errorResponse(id, ERROR.internal, `The server's answer was withheld. ${messageOf(error)}`);
    }
  }

  #noteEvent(id: string | undefined): void {
    const { message } = this.request;
    this.isResumable ||= !!id && !!message && !isStateless(message);
  }

  /** After this turn, so that the client still gets the answer that says so. A server with no GET may answer one with 404. */
  #lose(): void {
    const { onLost } = this.session;
    if (onLost && this.request.message) queueMicrotask(onLost);
  }
}
