import { LRUCache } from 'lru-cache';
import { z } from 'zod';
import { type Annotations, approvalSelectors, asksUser, dependsOnAnnotations } from '../selectors.js';
import type { Credentials } from './headers.js';
import type { Route, RouteIds } from './routes.js';
import type { Upstream } from './upstream.js';

/** How long a change that did not cross this process can go unnoticed. */
const TTL_MS = 60_000;
/** In characters of JSON, with each entry counting as some more. */
const MAX_SIZE = 8 * 2 ** 20;
const ENTRY_SIZE = 500;

const spec = z.object({
  mcp_servers: z
    .array(z.object({ name: z.string(), require_approval_for_tools: z.array(z.string()).nullish() }))
    .nullish(),
});
const SESSION = z.object({ agent: z.union([z.object({ spec }), z.object({ id: z.string() })]) });
const AGENT = z.object({ manifest: spec });
const hint = z.boolean().nullish();
const TOOLS = z.array(
  z.object({ name: z.string(), annotations: z.object({ readOnlyHint: hint, destructiveHint: hint }).nullish() }),
);

const sessionPath = (id: string): string => `/sessions/${encodeURIComponent(id)}`;
const agentPath = (id: string): string => `/agents/${encodeURIComponent(id)}`;
const MCP_SERVERS = '/mcp-servers/';

export interface ToolOfSession {
  readonly sessionId: string;
  readonly server: string;
  readonly tool: string;
}

/**
 * Tells which calls an agent's author wanted the chat user to confirm. What it has read serves every caller, so an
 * answer is no proof that this one may see the session.
 */
export class Confirmations {
  /** By path. A read that is under way is shared, and one that fails is forgotten. */
  readonly #cache: LRUCache<string, { readonly data: Promise<unknown> }>;

  constructor(
    private readonly upstream: Pick<Upstream, 'get'>,
    { maxSize = MAX_SIZE, ttl = TTL_MS } = {},
  ) {
    this.#cache = new LRUCache({ maxSize, ttl });
  }

  /** It never rejects: whatever cannot be read or found means that the user is asked. */
  async asksUser(credentials: Credentials, { sessionId, server, tool }: ToolOfSession): Promise<boolean> {
    try {
      const entries = (await this.#spec(credentials, sessionId)).mcp_servers?.filter(({ name }) => name === server);
      if (!entries?.length) return true;
      const selectors = entries.flatMap(approvalSelectors);
      if (asksUser(selectors, tool)) return true;
      if (!dependsOnAnnotations(selectors)) return false;
      const listed = await this.#annotations(credentials, server, tool);
      return listed.length === 0 || listed.some((annotations) => asksUser(selectors, tool, annotations));
    } catch {
      return true;
    }
  }

  /**
   * Reads the session's spec anew, as TrueForge does when a turn starts, and the tool lists that are not at hand. Called
   * then, it picks up what other replicas wrote, and the model's thinking hides the wait. It never rejects.
   */
  async refresh(credentials: Credentials, sessionId: string): Promise<void> {
    const read = await this.#spec(credentials, sessionId, { fresh: true }).catch(() => undefined);
    const annotated = read?.mcp_servers?.filter((entry) => dependsOnAnnotations(approvalSelectors(entry))) ?? [];
    await Promise.allSettled(annotated.map(({ name }) => this.#tools(credentials, name)));
  }

  /** Forgets what a write may have changed. */
  invalidate(changed: Route['changes'], { sessionId = '', agentId = '' }: RouteIds): void {
    if (changed === 'session') this.#cache.delete(sessionPath(sessionId));
    if (changed === 'agent') this.#cache.delete(agentPath(agentId));
    if (changed === 'mcp servers') {
      for (const path of [...this.#cache.keys()]) if (path.startsWith(MCP_SERVERS)) this.#cache.delete(path);
    }
  }

  async #spec(credentials: Credentials, sessionId: string, { fresh = false } = {}): Promise<z.output<typeof spec>> {
    if (fresh) this.invalidate('session', { sessionId });
    const { agent } = await this.#read(sessionPath(sessionId), SESSION, credentials);
    if ('spec' in agent) return agent.spec;
    if (fresh) this.invalidate('agent', { agentId: agent.id });
    return (await this.#read(agentPath(agent.id), AGENT, credentials)).manifest;
  }

  #tools(credentials: Credentials, server: string): Promise<z.output<typeof TOOLS>> {
    return this.#read(`${MCP_SERVERS}${encodeURIComponent(server)}/tools`, TOOLS, credentials);
  }

  async #annotations(credentials: Credentials, server: string, tool: string): Promise<Annotations[]> {
    const tools = await this.#tools(credentials, server);
    return tools.filter(({ name }) => name === tool).map(({ annotations }) => annotations ?? {});
  }

  #read<Data>(path: string, schema: z.ZodType<Data>, credentials: Credentials): Promise<Data> {
    const cached = this.#cache.get(path);
    if (cached) return cached.data as Promise<Data>;
    const data = this.upstream.get(path, credentials).then((json) => schema.parse((json as { data?: unknown }).data));
    const pending = { data };
    this.#cache.set(path, pending, { size: ENTRY_SIZE });
    const isCurrent = (): boolean => this.#cache.peek(path) === pending;
    data.then(
      (value) => isCurrent() && this.#cache.set(path, { data }, { size: ENTRY_SIZE + JSON.stringify(value).length }),
      () => isCurrent() && this.#cache.delete(path),
    );
    return data;
  }
}
