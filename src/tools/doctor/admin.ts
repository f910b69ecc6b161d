import { z } from 'zod';
import {
  allItems,
  type EventQuery,
  type Page,
  pageOf,
  type StoredEvent,
  TrueForge,
} from '../../adapters/trueforge/api/client.js';
import type { Connection } from '../../adapters/trueforge/api/http.js';
import { type Query, withQuery } from '../../util/http/query.js';
import { spec, type Tool, tool } from './spec.js';

const signIn = z.object({ type: z.string() });
const identity = z.union([signIn, z.object({ data: signIn }).transform(({ data }) => data)]);

const agent = z.object({ id: z.string(), name: z.string(), description: z.string().nullish(), manifest: spec });

const session = z.object({
  id: z.string(),
  updated_at: z.string(),
  agent: z.union([
    z.object({ type: z.literal('inline'), spec }),
    z.object({ type: z.literal('reference'), id: z.string() }),
  ]),
  /** What made the session, if no client did. */
  source: z.object({ type: z.string() }).nullish().catch(null),
  /** Absent before 0.181, and null before the first turn. */
  last_turn_details: z.object({ id: z.string(), state: z.object({ status: z.string() }) }).nullish(),
});

const turn = z.object({
  id: z.string(),
  created_at: z.string(),
  previous_turn_id: z.string().nullish(),
  input: z.array(z.object({ type: z.string() })).nullish(),
});

const provider = z.object({
  name: z.string(),
  manifest: z.looseObject({
    type: z.string(),
    base_url: z.string().nullish(),
    auth: z.looseObject({ api_key: z.string().nullish() }).nullish(),
  }),
});

const mcpServer = z.object({
  name: z.string(),
  manifest: z.looseObject({
    url: z.string(),
    auth: z.looseObject({ type: z.string(), headers: z.record(z.string(), z.string()).optional() }).nullish(),
  }),
});

export type McpServer = z.output<typeof mcpServer>;
export type SavedAgent = z.output<typeof agent>;
export type Session = z.output<typeof session>;
export type Turn = z.output<typeof turn>;
export type Provider = z.output<typeof provider>;

const pathOf = (list: string, id: string): string => `/${list}/${encodeURIComponent(id)}`;

/** The routes that tell how a TrueForge server is set up, and those that change it. */
export class Admin {
  readonly trueforge: TrueForge;

  /** Each read first waits for `turn()`, so that a background audit can keep to a slow pace. */
  constructor(
    connection: Connection,
    private readonly turn: () => Promise<unknown> = () => Promise.resolve(),
  ) {
    this.trueforge = new TrueForge(connection);
  }

  /** With sign-in, each session belongs to whoever made it. */
  async hasSignIn(): Promise<boolean> {
    return (await this.#get('/auth/me', identity)).type !== 'default';
  }

  agents(): Promise<SavedAgent[]> {
    return this.#list('/agents', agent);
  }

  async agent(id: string): Promise<SavedAgent> {
    return (await this.#get(pathOf('agents', id), z.object({ data: agent }))).data;
  }

  /** Most recently updated first. */
  sessions(most: number, agentId?: string): Promise<Session[]> {
    return this.#list('/sessions', session, most, { agent_id: agentId });
  }

  async session(id: string): Promise<Session> {
    return (await this.#get(pathOf('sessions', id), z.object({ data: session }))).data;
  }

  /** Oldest first, of every branch. */
  turns(sessionId: string): Promise<Turn[]> {
    return this.#list(`${pathOf('sessions', sessionId)}/turns`, turn);
  }

  async events(sessionId: string, query: EventQuery): Promise<Page<StoredEvent>> {
    await this.turn();
    return this.trueforge.events(sessionId, query);
  }

  servers(): Promise<{ name: string }[]> {
    return this.#list('/mcp-servers', z.object({ name: z.string() }));
  }

  /** TrueForge asks the MCP server each time. */
  tools(server: string): Promise<Tool[]> {
    return this.#list(`${pathOf('mcp-servers', server)}/tools`, tool);
  }

  /** Their keys are redacted. */
  providers(): Promise<Provider[]> {
    return this.#list('/settings/model-providers', provider);
  }

  /** Their headers' values are redacted. */
  mcpServers(): Promise<McpServer[]> {
    return this.#list('/settings/mcp-servers', mcpServer);
  }

  /** A redacted header stands for the stored one, and one that is left out is erased. */
  saveMcpServer(manifest: McpServer['manifest']): Promise<void> {
    return this.trueforge.write('PUT', '/settings/mcp-servers', { manifest });
  }

  /** Before 0.2 an agent has no description, and a request that has one is refused. */
  saveAgent({ id, manifest, description }: SavedAgent): Promise<void> {
    return this.trueforge.write('PUT', pathOf('agents', id), { manifest, description: description ?? undefined });
  }

  /** A redacted key stands for the stored one, which then goes to this manifest's `base_url`. */
  saveProvider(manifest: Provider['manifest']): Promise<void> {
    return this.trueforge.write('PUT', '/settings/model-providers', { manifest });
  }

  async #get<Schema extends z.ZodType>(path: string, schema: Schema): Promise<z.output<Schema>> {
    await this.turn();
    return this.trueforge.get(path, schema, "TrueForge's reply");
  }

  #list<Item extends z.ZodType>(
    path: string,
    item: Item,
    most = Infinity,
    query: Query = {},
  ): Promise<z.output<Item>[]> {
    return allItems((page_token) => this.#get(withQuery(path, { ...query, page_token }), pageOf(item)), most);
  }
}
