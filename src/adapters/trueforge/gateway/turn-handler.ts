import type { JsonObject } from './json.js';
import type { GatewayRequest } from './request.js';

export interface SessionIds {
  readonly sessionId: string;
}

export interface TurnIds extends SessionIds {
  readonly turnId: string;
}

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

const forward = (request: Pick<GatewayRequest, 'forward'>): Promise<void> => request.forward();

/** Leaves every turn to TrueForge. */
export const FORWARD_TURNS: TurnHandler = {
  createTurn: forward,
  listTurns: forward,
  getTurn: forward,
  subscribe: forward,
  listTurnEvents: forward,
  createTurnEvents: forward,
  listSessionEvents: forward,
  cancel: forward,
  updateSession: forward,
  deleteSession: forward,
  updateAgent: forward,
  saveMcpServer: forward,
};
