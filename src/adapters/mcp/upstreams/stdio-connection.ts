import {
  ERROR,
  errorResponse,
  isRequest,
  isResponse,
  type Json,
  type Message,
  metaOf,
  paramsOf,
} from '../protocol/messages.js';
import { faultInFolder, type ProcessOptions, ServerProcess } from './server-process.js';
import { StdioRequest, SUBSCRIPTION_ID } from './stdio-request.js';
import { type Channel, type Failure, NO_TRANSFER, type Receiver, type Transfer } from './upstream.js';

const INITIALIZED = 'notifications/initialized';
const CANCELLED = 'notifications/cancelled';
/** The id under which a restarted server is initialized again. */
const REPLAY_ID = 0;
/** What is kept for a client that has not opened its stream yet. */
const MOST_UNHEARD = 100;
const FOR_EVERYONE = /^notifications\/(?:\w+\/list_changed|resources\/updated)$/;

export interface ConnectionOptions extends ProcessOptions {
  /** A shared server is asked for nothing by way of a client, since it cannot say which one it means. */
  readonly isShared: boolean;
  /** Why no further process can be started, if none can. */
  readonly makeRoom?: () => Failure | undefined;
}

/** Lets clients use one stdio server. It starts the server when it is needed, also after it has died. */
export class StdioConnection {
  #process: ServerProcess | undefined;
  #lastId = REPLAY_ID;
  readonly #requests = new Map<unknown, StdioRequest>();
  readonly #listeners = new Map<Channel, Receiver>();
  readonly #unheard: Message[] = [];
  /** The `initialize` that the server accepted. Later clients get the same answer. */
  #handshake: { readonly request: Json; readonly response: Json } | undefined;
  #isInitialized = false;
  /** Present while a restarted server has not answered `initialize`. */
  #backlog: Json[] | undefined;

  constructor(private readonly options: ConnectionOptions) {}

  get isRunning(): boolean {
    return this.#process !== undefined;
  }

  get isIdle(): boolean {
    return this.#requests.size + this.#listeners.size === 0;
  }

  open(onClose?: () => void): Channel {
    const channel: Channel = {
      post: (message, _headers, receiver) => this.#post(channel, message, receiver),
      listen: (_headers, receiver) => this.#listen(channel, receiver),
      close: () => onClose?.(),
    };
    return channel;
  }

  async stop(): Promise<void> {
    await this.#process?.stop();
  }

  #post(channel: Channel, message: Message, receiver: Receiver): Transfer {
    if (!isRequest(message)) {
      this.#tell(message);
      receiver.start({ status: 202, isStream: false });
      receiver.end();
      return NO_TRANSFER;
    }
    const request = new StdioRequest(++this.#lastId, message, channel, receiver);
    if (message.json.method === 'initialize' && this.#handshake) {
      request.answer(this.#handshake.response);
      return NO_TRANSFER;
    }
    const failure = this.#process ? undefined : this.#start();
    if (failure) {
      receiver.fail(failure);
      return NO_TRANSFER;
    }
    const isSecondHandshake = message.json.method === 'initialize' && this.#initializing().length > 0;
    this.#requests.set(request.id, request);
    if (!isSecondHandshake) this.#write(request.json);
    // A slow client must not hold up the others, so nothing is paused.
    return message.json.method === 'initialize' ? NO_TRANSFER : { ...NO_TRANSFER, cancel: () => this.#cancel(request) };
  }

  #initializing(): StdioRequest[] {
    return [...this.#requests.values()].filter(({ message }) => message.json.method === 'initialize');
  }

  /** Passes on a client's notification, or its answer to the server. A cancel goes by way of its request's transfer. */
  #tell({ json }: Message): void {
    if (json.method === CANCELLED || (json.method === INITIALIZED && this.#isInitialized)) return;
    this.#isInitialized ||= json.method === INITIALIZED;
    this.#write(json);
  }

  #cancel({ id }: StdioRequest): void {
    if (this.#requests.delete(id)) this.#write({ jsonrpc: '2.0', method: CANCELLED, params: { requestId: id } });
  }

  #listen(channel: Channel, receiver: Receiver): Transfer {
    this.#listeners.get(channel)?.end();
    this.#listeners.set(channel, receiver);
    receiver.start({ status: 200, isStream: true });
    for (const message of this.#unheard.splice(0)) receiver.message(message);
    return {
      ...NO_TRANSFER,
      cancel: () => this.#listeners.get(channel) === receiver && this.#listeners.delete(channel),
    };
  }

  #write(json: Json): void {
    if (this.#backlog) this.#backlog.push(json);
    else this.#process?.write(json);
  }

  #start(): Failure | undefined {
    const failure = faultInFolder(this.options.config) ?? this.options.makeRoom?.();
    if (failure) return failure;
    this.#process = new ServerProcess(this.options, {
      onMessage: (message) => (isResponse(message) ? this.#onResponse(message.json) : this.#onServerMessage(message)),
      onUnreadable: (id, failure) => {
        const request = this.#requests.get(id);
        if (request?.message.json.method === 'initialize') return void this.#process?.stop(failure.problem);
        this.#requests.delete(id);
        request?.receiver.fail(failure);
      },
      onEnd: (ending) => {
        const open = [...this.#requests.values()];
        this.#process = this.#backlog = undefined;
        this.#requests.clear();
        for (const { receiver } of open) receiver.fail(ending);
      },
    });
    if (this.#handshake) {
      this.#write({ ...this.#handshake.request, id: REPLAY_ID });
      this.#backlog = this.#isInitialized ? [{ jsonrpc: '2.0', method: INITIALIZED }] : [];
    }
    return undefined;
  }

  #onResponse(response: Json): void {
    if (response.id === REPLAY_ID) {
      for (const json of this.#backlog ?? []) this.#process?.write(json);
      this.#backlog = undefined;
    }
    const request = this.#requests.get(response.id);
    if (!request) return;
    const isHandshake = request.message.json.method === 'initialize';
    if (isHandshake && response.result) this.#handshake = { request: request.json, response };
    for (const answered of isHandshake ? this.#initializing() : [request]) {
      this.#requests.delete(answered.id);
      answered.answer(response);
    }
  }

  /** Stdio does not say which request a message is about, so one that may be another client's is dropped. */
  #onServerMessage(message: Message): void {
    const { id, method } = message.json;
    const { isShared } = this.options;
    if (isShared && isRequest(message)) {
      const refusal = errorResponse(id, ERROR.methodNotFound, 'The client does not offer this.').json;
      return this.#process?.write(method === 'ping' ? { jsonrpc: '2.0', id, result: {} } : refusal);
    }
    const about =
      method === 'notifications/progress' ? paramsOf(message).progressToken : metaOf(message)[SUBSCRIPTION_ID];
    if (about !== undefined) return this.#requests.get(about)?.notify(message);

    const isForEveryone = FOR_EVERYONE.test(String(method));
    const open = isForEveryone ? [] : [...this.#requests.values()];
    const latest = open.findLast((request) => request.message.json.method === 'tools/call');
    if (latest && open.every(({ channel }) => channel === latest.channel)) return latest.notify(message);
    if (isShared && !isForEveryone) return;
    for (const listener of this.#listeners.values()) listener.message(message);
    if (!isShared && this.#listeners.size === 0 && this.#unheard.length < MOST_UNHEARD) this.#unheard.push(message);
  }
}
