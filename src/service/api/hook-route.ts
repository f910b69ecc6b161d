import type { FastifyError, FastifyInstance } from 'fastify';
import { merge, type Observable } from 'rxjs';
import { z } from 'zod';
import type { DecisionService } from '../../adapters/agents/decision-service.js';
import { readHookEvent } from '../../adapters/agents/hooks/events.js';
import { DEFAULT_WAIT_SECONDS, denial, failureText, HOOK_PATH, replyTo } from '../../adapters/agents/hooks/replies.js';
import { MAX_WAIT_MS } from '../../adapters/agents/protocol.js';
import { DecideBody, OutcomeBody } from '../../adapters/agents/schemas.js';
import { maskText } from '../../core/input/mask.js';
import { whenClosed } from './agent-routes.js';
import { parse } from './input.js';

export const HookQuery = z.strictObject({
  wait: z.coerce
    .number()
    .int()
    .min(0)
    .max(MAX_WAIT_MS / 1000)
    .default(DEFAULT_WAIT_SECONDS)
    .describe('How many seconds to wait if the call is held.'),
});

/** Claude Code's HTTP hook. `scope` must need an agent key. */
export function hookRoute(scope: FastifyInstance, decisions: DecisionService, stopping: Observable<unknown>): void {
  scope.post(HOOK_PATH, {
    // Claude Code reads no reply that has another status, and unless it is told otherwise then runs the call.
    errorHandler: ({ message }: FastifyError, _request, reply) =>
      void reply.code(200).send(denial('claude-code', failureText(maskText(message)))),
    async handler({ body, query, identity }, reply) {
      const { agent, request, outcome } = readHookEvent(body);
      if (outcome) return decisions.report(parse(OutcomeBody, outcome), identity).then(() => ({}));
      const asked = parse(DecideBody, { ...request, wait_ms: parse(HookQuery, query).wait * 1000 });
      const stopWaiting = merge(whenClosed(reply), stopping);
      return replyTo(agent, await decisions.decide(asked, identity, { stopWaiting })) ?? {};
    },
  });
}
