import type { FastifyInstance, FastifyReply } from 'fastify';
import { defer, fromEvent, merge, type Observable, of } from 'rxjs';
import type { DecisionService } from '../../adapters/agents/decision-service.js';
import { DECIDE_PATH, OUTCOME_PATH, PREVIEW_PATH } from '../../adapters/agents/protocol.js';
import { DecideBody, OutcomeBody } from '../../adapters/agents/schemas.js';
import type { AgentAccess, AgentIdentity } from '../../core/keys/agent-access.js';
import { parseJson, repeatsAName } from '../../util/json.js';
import { ApiError, replyWithError } from './api-error.js';
import { parse } from './input.js';

/** Well over the largest input that is judged, so that a call which is too large gets a recorded denial. */
export const MAX_BODY_BYTES = 4 * 2 ** 20;

declare module 'fastify' {
  interface FastifyRequest {
    /** Set on every route that takes an agent key. */
    identity: AgentIdentity;
  }
}

/** Numbers keep their digits. Parsers differ on a field that is named twice, so what is judged might not be what runs. */
function readJson(text: string): unknown {
  const value = parseJson(text.replace(/^\uFEFF/, ''));
  if (value === undefined) throw new ApiError(400, 'bad_request', 'The body is not valid JSON.');
  if (repeatsAName(text)) throw new ApiError(400, 'bad_request', 'The body names a field twice.');
  return value;
}

/** Every route of `scope` then needs an agent key, and takes JSON. */
export function requireAgent(scope: FastifyInstance, access: AgentAccess): void {
  scope.decorateRequest('identity');
  scope.setErrorHandler(replyWithError);
  scope.removeAllContentTypeParsers();
  scope.addContentTypeParser(
    'application/json',
    { parseAs: 'string', bodyLimit: MAX_BODY_BYTES },
    (_request: unknown, text: string) => new Promise((resolve) => resolve(readJson(text))),
  );
  scope.addHook('onRequest', async (request, reply) => {
    const { identity, refusal } = await access.admit(request.headers);
    if (identity) return void (request.identity = identity);
    reply.headers(refusal.headers ?? {});
    throw new ApiError(refusal.status, refusal.code, refusal.message);
  });
}

/** Emits once the client has left, so that no approval is used up for it. */
export const whenClosed = ({ raw }: FastifyReply): Observable<unknown> =>
  defer(() => (raw.destroyed ? of(0) : fromEvent(raw, 'close')));

export function agentRoutes(scope: FastifyInstance, decisions: DecisionService, stopping: Observable<unknown>): void {
  scope.post(DECIDE_PATH, ({ body, identity }, reply) =>
    decisions.decide(parse(DecideBody, body), identity, { stopWaiting: merge(whenClosed(reply), stopping) }),
  );
  scope.post(PREVIEW_PATH, ({ body, identity }) => decisions.preview(parse(DecideBody, body), identity));
  scope.post(OUTCOME_PATH, ({ body, identity }) => decisions.report(parse(OutcomeBody, body), identity));
}
