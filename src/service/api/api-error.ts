import type { FastifyError, FastifyReply, FastifyRequest } from 'fastify';
import { maskText } from '../../core/input/mask.js';

export interface ErrorReply {
  readonly error: { readonly type: string; readonly message: string };
}

/** Thrown by a route to refuse a request. */
export class ApiError extends Error {
  constructor(
    readonly status: number,
    readonly type: string,
    message: string,
  ) {
    super(message);
  }
}

/** What `curl -d` gets. */
const NOT_JSON = 'Send the body as JSON, with the header "Content-Type: application/json".';

/** Gives every failure the one shape, whether a route or Fastify refused the request. */
export function replyWithError(error: FastifyError | ApiError, _request: FastifyRequest, reply: FastifyReply): void {
  const status = error instanceof ApiError ? error.status : (error.statusCode ?? 500);
  const type = error instanceof ApiError ? error.type : status < 500 ? 'bad_request' : 'internal';
  const message = status === 415 ? NOT_JSON : maskText(error.message);
  reply.code(status).send({ error: { type, message } } satisfies ErrorReply);
}

export function noSuchRoute(): never {
  throw new ApiError(404, 'not_found', 'There is no such route.');
}
