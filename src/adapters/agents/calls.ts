import { createHmac, randomUUID } from 'node:crypto';
import type { Caller, Objection, Target, ToolCall } from '../../core/call.js';
import { inputHash } from '../../core/input/hash.js';
import { type AgentIdentity, mayReach } from '../../core/keys/agent-access.js';
import { maskName } from '../../core/records.js';
import { splitName } from '../../core/target.js';
import { NO_SESSION } from '../../journal/events.js';
import type { CallOrigin, DecideRequest } from './protocol.js';

/** A name of the client's choosing, made fit for the journal. */
export const labelOf = (text: string | undefined): string | undefined => (text ? maskName(text) : undefined);

export const timeOf = (iso: string | undefined): number => (iso === undefined ? Date.now() : Date.parse(iso));

export function callerOf(origin: CallOrigin, { workspace, member, groups, personal, agent }: AgentIdentity): Caller {
  const claimed: CallOrigin = personal ? {} : origin;
  return {
    source: origin.source ?? 'api',
    sessionId: labelOf(origin.session_id) ?? NO_SESSION,
    agent: agent ?? labelOf(origin.agent) ?? null,
    harness: labelOf(origin.harness) ?? 'generic',
    workspace,
    member,
    user: labelOf(claimed.user) ?? member,
    groups: groups ?? claimed.groups?.map(maskName),
  };
}

export function targetOf({ tool, server, input }: Pick<DecideRequest, 'tool' | 'server' | 'input'>): Target {
  const named = splitName(tool);
  // A tool's own name cannot move it to another server.
  const isQualified = server === undefined || server === named.server;
  return { server: server ?? named.server ?? null, tool: isQualified ? named.tool : tool, input };
}

function outOfReach({ server }: Target, identity: AgentIdentity): Objection | undefined {
  if (server === null || mayReach(identity, server)) return undefined;
  return { code: 'SERVER_NOT_ALLOWED', reason: `This agent's key may not use the server ${maskName(server)}.` };
}

/**
 * The same only for the same id, arguments and caller, so that no other call can come by this one's verdict. It is
 * keyed, since it is stored, and the arguments may hold a secret.
 */
function messageIdOf({ call_id, alias, fault }: DecideRequest, target: Target, caller: Caller, key: Buffer): string {
  const { workspace, member, sessionId, agent, user, groups, harness } = caller;
  const who = [workspace, member, sessionId, agent, user, groups, harness];
  const what = [call_id, target.server, target.tool, alias, fault, inputHash(target.input)];
  return createHmac('sha256', key)
    .update(JSON.stringify([who, what]))
    .digest('hex')
    .slice(0, 32);
}

export function callOf(request: DecideRequest, caller: Caller, identity: AgentIdentity, hashKey: Buffer): ToolCall {
  const target = targetOf(request);
  const callId = request.call_id || `call_${randomUUID()}`;
  const messageId = messageIdOf({ ...request, call_id: callId }, target, caller, hashKey);
  return {
    ...target,
    id: maskName(callId),
    messageId,
    turnId: messageId,
    threadId: 'main',
    proposedAt: timeOf(request.proposed_at),
    alias: request.alias,
    project: request.project,
    fault: labelOf(request.fault),
    objection: outOfReach(target, identity),
  };
}
