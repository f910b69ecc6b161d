import type { OutgoingHttpHeaders, ServerResponse } from 'node:http';

/**
 * Thrown to answer a client with an error. TrueForge's SDK sends a request again after a 408, a 429 or any 5xx, so
 * those are only for a request that is safe to repeat.
 */
export class GatewayError extends Error {
  constructor(
    readonly status: number,
    message: string,
  ) {
    super(message);
  }
}

/** The status for a write that may have taken effect. No client repeats it. */
export const OUTCOME_UNKNOWN = 424;

export const answeredElsewhere = (): GatewayError =>
  new GatewayError(
    409,
    'Another request has answered this turn, or is answering it. Open the chat again to see how it stands.',
  );

export function sendJson(response: ServerResponse, status: number, text: string): void {
  const headers: OutgoingHttpHeaders = {
    'content-type': 'application/json',
    'content-length': Buffer.byteLength(text),
  };
  response.writeHead(status, headers).end(text);
}

/** In TrueForge's own shape. A reply that has begun is cut instead, since a clean end would look like a whole one. */
export function sendError(response: ServerResponse, { status, message }: GatewayError): void {
  if (response.headersSent) response.destroy();
  else sendJson(response, status, JSON.stringify({ error: { message } }));
}
