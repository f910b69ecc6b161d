import { LRUCache } from 'lru-cache';
import { z } from 'zod';
import type { TrueForge } from '../api/client.js';
import { approvalSelectors, asksUser, dependsOnAnnotations } from '../selectors.js';
import type { AgentServers } from './agent-servers.js';

/** How long a change to a server's tools can go unnoticed. */
const TTL_MS = 60_000;
const MOST_TOOLS = 100_000;

const hint = z.boolean().nullish();
const TOOLS = z.object({
  data: z.array(
    z.object({ name: z.string(), annotations: z.object({ readOnlyHint: hint, destructiveHint: hint }).nullish() }),
  ),
});

type Tools = z.output<typeof TOOLS>['data'];

/** Tells which calls an agent's author wanted the chat user to confirm. The tool lists that it reads serve every caller. */
export class Confirmations {
  /** By server. A read that is under way is shared, and one that fails is forgotten. */
  readonly #tools = new LRUCache<string, Tools, TrueForge>({
    maxSize: MOST_TOOLS,
    ttl: TTL_MS,
    sizeCalculation: ({ length }) => length + 1,
    fetchMethod: async (server, _stale, { context }) =>
      (await context.get(`/mcp-servers/${encodeURIComponent(server)}/tools`, TOOLS, "TrueForge's list of tools")).data,
  });

  /** It never rejects: whatever cannot be read or found means that the user is asked. */
  async asksUser(
    trueforge: TrueForge,
    servers: AgentServers | undefined,
    server: string,
    tool: string,
  ): Promise<boolean> {
    const entries = servers?.filter(({ name }) => name === server);
    if (!entries?.length) return true;
    const selectors = entries.flatMap(approvalSelectors);
    if (asksUser(selectors, tool)) return true;
    if (!dependsOnAnnotations(selectors)) return false;
    const listed = (await this.#toolsOf(trueforge, server)).filter(({ name }) => name === tool);
    return listed.length === 0 || listed.some(({ annotations }) => asksUser(selectors, tool, annotations));
  }

  /** Reads the tool lists that are not at hand, so that the model's thinking hides the wait. */
  prefetch(trueforge: TrueForge, servers: AgentServers = []): void {
    for (const entry of servers)
      if (dependsOnAnnotations(approvalSelectors(entry))) void this.#toolsOf(trueforge, entry.name);
  }

  forget(): void {
    this.#tools.clear();
  }

  async #toolsOf(trueforge: TrueForge, server: string): Promise<Tools> {
    return (await this.#tools.fetch(server, { context: trueforge }).catch(() => undefined)) ?? [];
  }
}
