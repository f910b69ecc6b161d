import { CallExchange } from './calls/call-exchange.js';
import type { ClientRequest, ClientSession } from './client-session.js';
import { Exchange } from './exchange.js';
import { idKey, paramsOf } from './protocol/messages.js';

/** Takes a client's request, from either transport. Everything but `tools/call` passes through. */
export function relay(session: ClientSession, request: ClientRequest): void {
  const { message } = request;
  if (message?.json.method === 'tools/call') return void new CallExchange(session, request).run();
  const id = message?.json.method === 'notifications/cancelled' ? idKey(paramsOf(message).requestId) : undefined;
  const cancelled = id === undefined ? [] : [...session.open].filter((open) => open.id === id);
  for (const open of cancelled) open.cancel();
  new Exchange(session, request).send();
}
