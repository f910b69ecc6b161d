import { z } from 'zod';
import type { ApprovalService } from '../../../../core/holds/approval-service.js';
import { iso } from '../../../../core/records.js';
import type { Journal } from '../../../../journal/journal.js';
import { isObject } from '../../../../policy/call.js';
import type { TrueForge } from '../../api/client.js';
import { isDecided } from '../../contracts/answers.js';
import {
  type AgentServers,
  hashOfServers,
  readSession,
  serversIn,
  serversOfAgent,
} from '../../session/agent-servers.js';
import { GatewayError } from '../errors.js';
import type { JsonObject } from '../json.js';
import type { GatewayRequest, SessionIds } from '../request.js';
import type { Drivers } from './drivers.js';

const MCP_SERVERS = z.object({ data: z.array(z.object({ name: z.string(), url: z.string().nullish() })) });

const fieldOf = (value: unknown, name: string): unknown => (isObject(value) ? value[name] : undefined);

/**
 * The writes that could send a waiting call to another server. Where that is plain, they are refused. Otherwise they are
 * journalled first, so that every driver checks its agent's servers before its next answer.
 */
export class SpecWrites {
  constructor(
    private readonly options: {
      trueforge: TrueForge;
      drivers: Drivers;
      journal: Journal;
      approvals: ApprovalService;
    },
  ) {}

  async updateSession(request: GatewayRequest<SessionIds, JsonObject>): Promise<void> {
    const { sessionId } = request.ids;
    const { agentSpec } = await readSession(this.options.trueforge.as(request.credentials), sessionId);
    const { agent } = request.body;
    if (agent && 'spec' in agentSpec && differ(serversIn(agentSpec.spec), serversIn(fieldOf(agent, 'spec')))) {
      const { open, statuses } = await this.options.drivers.stateOf(sessionId);
      if (Object.keys(open).some((key) => !isDecided(statuses[key]))) {
        throw new GatewayError(
          409,
          "A tool call is waiting for a decision, so this chat's MCP servers cannot change. Cancel or answer it first.",
        );
      }
      await this.#note(`session ${sessionId}`);
    }
    await request.forward();
  }

  /** It is not refused, or one forgotten chat would keep an agent from ever being changed. */
  async updateAgent(request: GatewayRequest<{ readonly agentId: string }, JsonObject>): Promise<void> {
    const { agentId } = request.ids;
    const before = await serversOfAgent(this.options.trueforge.as(request.credentials), agentId);
    if (differ(before, serversIn(request.body.manifest))) await this.#note(`agent ${agentId}`);
    await request.forward();
  }

  async saveMcpServer(request: GatewayRequest<unknown, JsonObject>): Promise<void> {
    const { trueforge, approvals } = this.options;
    const [name, url] = ['name', 'url'].map((field) => fieldOf(request.body.manifest, field));
    await approvals.catchUp();
    if (Object.values(approvals.controls.holds).some(({ verdict }) => verdict.server === name)) {
      const { data } = await trueforge
        .as(request.credentials)
        .get('/mcp-servers', MCP_SERVERS, "TrueForge's list of MCP servers");
      if (data.some((server) => server.name === name && server.url !== url)) {
        throw new GatewayError(
          409,
          'A call to this MCP server is waiting for an approver, so its URL cannot change. Settle that hold first.',
        );
      }
    }
    await request.forward();
  }

  #note(target: string): Promise<void> {
    return this.options.journal.append([{ event: 'spec_write', at: iso(Date.now()), target }]);
  }
}

const differ = (before: AgentServers, after: AgentServers): boolean => hashOfServers(before) !== hashOfServers(after);
