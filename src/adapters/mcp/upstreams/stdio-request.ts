import {
  ERROR,
  isStateless,
  type Json,
  type Message,
  messageFrom,
  META,
  metaOf,
  objectOf,
  paramsOf,
} from '../protocol/messages.js';
import type { Channel, Receiver } from './upstream.js';

export const SUBSCRIPTION_ID = `${META}subscriptionId`;

/** The errors that a stateless server gives another HTTP status than 200. */
const STATUSES = new Map<unknown, number>([
  [ERROR.methodNotFound, 404],
  [ERROR.headerMismatch, 400],
  [-32021, 400],
  [-32022, 400],
]);

/** A client's request to a stdio server. Several clients may use one id, so the server knows it by another. */
export class StdioRequest {
  #hasStarted = false;

  constructor(
    readonly id: number,
    readonly message: Message,
    readonly channel: Channel | undefined,
    readonly receiver: Receiver,
  ) {}

  /** As the server gets it. */
  get json(): Json {
    const { message, id } = this;
    const meta = metaOf(message);
    if (meta.progressToken === undefined) return { ...message.json, id };
    return { ...message.json, id, params: { ...paramsOf(message), _meta: { ...meta, progressToken: id } } };
  }

  /** Hands on what the server says while it works on the request. */
  notify({ json }: Message): void {
    const params = objectOf(json.params);
    if (json.method === 'notifications/progress') params.progressToken = metaOf(this.message).progressToken;
    this.#restoreSubscription(params);
    if (!this.#hasStarted) this.receiver.start({ status: 200, isStream: true });
    this.#hasStarted = true;
    this.receiver.message(messageFrom(json));
  }

  answer(response: Json): void {
    const { receiver, message } = this;
    const status = (isStateless(message) && STATUSES.get(objectOf(response.error).code)) || 200;
    this.#restoreSubscription(objectOf(response.result));
    if (!this.#hasStarted) receiver.start({ status, isStream: false });
    receiver.message(messageFrom({ ...response, id: message.json.id }));
    receiver.end();
  }

  #restoreSubscription({ _meta }: Json): void {
    const meta = objectOf(_meta);
    if (meta[SUBSCRIPTION_ID] === this.id) meta[SUBSCRIPTION_ID] = this.message.json.id;
  }
}
