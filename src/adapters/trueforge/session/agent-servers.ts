import { z } from 'zod';
import { inputHash } from '../../../core/input/hash.js';
import { sessionPath, type SessionSummary, sessionSummary, type TrueForge } from '../api/client.js';
import { ignoreRefusal } from '../api/http.js';
import { parseShape } from '../api/wire.js';
import { ALL, approvalSelectors, pauseEveryTool } from '../selectors.js';

const spec = z.looseObject({
  mcp_servers: z
    .array(z.looseObject({ name: z.string(), require_approval_for_tools: z.array(z.string()).nullish() }))
    .nullish(),
});
const AGENT = z.object({ data: z.object({ manifest: spec }) });
const SESSION = z.object({
  data: z.looseObject({ agent: z.union([z.object({ spec }), z.looseObject({ id: z.string() })]) }),
});

/** The MCP servers that an agent's spec lists. */
export type AgentServers = NonNullable<z.output<typeof spec>['mcp_servers']>;

export interface SessionDetail extends SessionSummary {
  readonly agentSpec: z.output<typeof SESSION>['data']['agent'];
}

export async function readSession(trueforge: TrueForge, sessionId: string): Promise<SessionDetail> {
  const { data } = await trueforge.get(sessionPath(sessionId), SESSION, "TrueForge's session");
  return { ...parseShape(sessionSummary, data, "TrueForge's session"), agentSpec: data.agent };
}

export async function serversOfAgent(trueforge: TrueForge, agentId: string): Promise<AgentServers> {
  return (
    (await trueforge.get(`/agents/${encodeURIComponent(agentId)}`, AGENT, "TrueForge's agent")).data.manifest
      .mcp_servers ?? []
  );
}

/** Undefined if the session's agent has been deleted, or is not the caller's to read. */
export async function serversOf(trueforge: TrueForge, { agentSpec }: SessionDetail): Promise<AgentServers | undefined> {
  if (!('id' in agentSpec)) return agentSpec.spec.mcp_servers ?? [];
  return serversOfAgent(trueforge, agentSpec.id).catch(ignoreRefusal(403, 404));
}

/** A chat that began before the gateway was there has tools that never pause, and under OIDC only its owner can mend that. */
export async function makeEveryToolPause(trueforge: TrueForge, { id, agentSpec }: SessionDetail): Promise<void> {
  if ('id' in agentSpec || !agentSpec.spec.mcp_servers?.some((entry) => !approvalSelectors(entry).includes(ALL)))
    return;
  await trueforge.saveInlineAgent(id, pauseEveryTool(agentSpec.spec));
}

export const serversIn = (written: unknown): AgentServers => spec.safeParse(written).data?.mcp_servers ?? [];

/** Covers what decides which server a tool's name leads to. TrueForge fills in defaults, so they are filled in here too. */
export const hashOfServers = (servers: AgentServers | undefined): string =>
  inputHash(
    servers?.map(({ name, enable_tools = ['@all'], disable_tools = [], preload = false, preload_tools = [] }) => [
      name,
      enable_tools,
      disable_tools,
      preload,
      preload_tools,
    ]) ?? null,
  ).slice(0, 16);
