import type { ApprovalService } from '../../../core/holds/approval-service.js';
import type { Journal } from '../../../journal/journal.js';
import { traceparentIn } from '../../../util/http/traceparent.js';
import type { TrueForge } from '../api/client.js';
import type { JsonObject } from './json.js';
import type { GatewayRequest, SessionIds, TurnIds } from './request.js';
import { Chain } from './turns/chain.js';
import type { Drivers } from './turns/drivers.js';
import { LostCancels } from './turns/lost-cancels.js';
import { SpecWrites } from './turns/spec-writes.js';
import { TurnReads } from './turns/turn-reads.js';
import { TurnWrites } from './turns/turn-writes.js';

/**
 * Answers the requests that start, show, answer or could redirect a turn. Each method settles once its reply has ended.
 * It can throw a `GatewayError` to refuse. Nobody has checked yet that the caller is signed in, or owns the session.
 */
export interface TurnHandler {
  createTurn(request: GatewayRequest<SessionIds, JsonObject>): Promise<void>;
  listTurns(request: GatewayRequest<SessionIds>): Promise<void>;
  getTurn(request: GatewayRequest<TurnIds>): Promise<void>;
  subscribe(request: GatewayRequest<TurnIds>): Promise<void>;
  listTurnEvents(request: GatewayRequest<TurnIds>): Promise<void>;
  createTurnEvents(request: GatewayRequest<TurnIds, JsonObject>): Promise<void>;
  listSessionEvents(request: GatewayRequest<SessionIds>): Promise<void>;
  cancel(request: GatewayRequest<SessionIds, JsonObject>): Promise<void>;
  updateSession(request: GatewayRequest<SessionIds, JsonObject>): Promise<void>;
  deleteSession(request: GatewayRequest<SessionIds>): Promise<void>;
  updateAgent(request: GatewayRequest<{ readonly agentId: string }, JsonObject>): Promise<void>;
  saveMcpServer(request: GatewayRequest<unknown, JsonObject>): Promise<void>;
}

export function turnHandler(options: {
  trueforge: TrueForge;
  drivers: Drivers;
  journal: Journal;
  approvals: ApprovalService;
}): TurnHandler {
  const { trueforge, drivers, approvals } = options;
  const chainOf = ({ credentials, ids, headers }: GatewayRequest<SessionIds, JsonObject | undefined>): Chain =>
    new Chain(trueforge.as(credentials), ids.sessionId, drivers, traceparentIn(headers));
  const reads = new TurnReads(chainOf);
  const writes = new TurnWrites(chainOf, new LostCancels(approvals));
  const specs = new SpecWrites(options);
  return {
    createTurn: (request) => writes.createTurn(request),
    createTurnEvents: (request) => writes.createTurnEvents(request),
    cancel: (request) => writes.cancel(request),
    listTurns: (request) => reads.listTurns(request),
    getTurn: (request) => reads.getTurn(request),
    subscribe: (request) => reads.subscribe(request),
    listTurnEvents: (request) => reads.listTurnEvents(request),
    listSessionEvents: (request) => reads.listSessionEvents(request),
    updateSession: (request) => specs.updateSession(request),
    updateAgent: (request) => specs.updateAgent(request),
    saveMcpServer: (request) => specs.saveMcpServer(request),
    deleteSession: (request) => request.forward().then(() => drivers.wake(request.ids.sessionId)),
  };
}
