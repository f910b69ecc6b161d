import { messageOf } from '../../util/errors.js';
import { maskText } from '../../core/input/mask.js';
import { ignoreRefusal, isRefusal } from '../../adapters/trueforge/api/http.js';
import type { Admin, McpServer, Provider, SavedAgent, Session } from './admin.js';
import { askMcpGateway, type McpGateway } from './mcp-gateway.js';
import { askProxy, type Proxy } from './proxy.js';
import { policyFinder, type SessionPolicy } from './session-policies.js';
import { looseServers, type Spec, type Tool } from './spec.js';

export const RECENT_SESSIONS = 100;

export interface SurveyOptions {
  readonly trueforgeUrl: string;
  readonly proxyUrl?: string;
  readonly virtualKey?: string;
  readonly mcpUrl?: string;
  readonly mcpKey?: string;
  /** How many of the newest sessions are read. */
  readonly recentSessions: number;
  /** Only these are read, if the daemon watches only these. */
  readonly sessionIds?: readonly string[];
  /** Whether clients use a gateway, which only the journal shows. */
  readonly usesGateway?: () => Promise<boolean>;
}

/** Something that could not be read. */
export interface Failure {
  readonly what: string;
  readonly why: string;
  readonly subject?: 'server' | 'proxy' | 'mcp';
  /** TrueForge asked for a valid token. */
  readonly unauthorized?: boolean;
}

/** How a server is set up, as far as it could be read. */
export interface Survey {
  readonly at: number;
  readonly hasSignIn: boolean;
  /** Asked only where there is sign-in. */
  readonly usesGateway?: boolean;
  readonly agents: readonly SavedAgent[];
  readonly sessions: readonly Session[];
  readonly watchesAll: boolean;
  /** Whether there are sessions older than those that were read. */
  readonly hasOlder?: boolean;
  /** By MCP server: its tools, or why they are unknown. A server that is everywhere under `@all` is not asked. */
  readonly tools: ReadonlyMap<string, readonly Tool[] | string>;
  /** By session. */
  readonly policies: ReadonlyMap<string, readonly SessionPolicy[]>;
  readonly providers: readonly Provider[];
  /** Absent if none is named, or it did not answer. */
  readonly proxy?: Proxy;
  readonly mcpGateway?: McpGateway;
  /** Read only if there is an MCP gateway. */
  readonly mcpServers?: readonly McpServer[];
  readonly failures: readonly Failure[];
}

export const inlineSpec = ({ agent }: Session): Spec | undefined => (agent.type === 'inline' ? agent.spec : undefined);

/** Makes a reader of a server's set-up, which only reads, and never rejects. It remembers what cannot change. */
export function surveyor(admin: Admin, options: SurveyOptions): () => Promise<Survey> {
  const { trueforgeUrl, proxyUrl, virtualKey, mcpUrl, mcpKey, recentSessions, sessionIds } = options;
  const policiesOf = policyFinder(admin);

  return async () => {
    const at = Date.now();
    const failures: Failure[] = [];
    const read = <T>(what: string, reading: Promise<T>, subject?: Failure['subject']): Promise<T | undefined> =>
      reading.catch(
        (error: unknown) =>
          void failures.push({ what, why: maskText(messageOf(error)), subject, unauthorized: isRefusal(error, 401) }),
      );

    const proxy = proxyUrl ? await read('the proxy', askProxy(proxyUrl, trueforgeUrl, virtualKey), 'proxy') : undefined;
    const mcpGateway = mcpUrl
      ? await read('the MCP gateway', askMcpGateway(mcpUrl, trueforgeUrl, mcpKey), 'mcp')
      : undefined;
    const tools = new Map<string, Tool[] | string>();
    const policies = new Map<string, SessionPolicy[]>();
    const common = { at, watchesAll: !sessionIds, tools, policies, proxy, mcpGateway, failures };

    const hasSignIn = await read('the server', admin.hasSignIn(), 'server');
    if (hasSignIn === undefined) return { ...common, hasSignIn: false, agents: [], sessions: [], providers: [] };
    const agents = (await read('the saved agents', admin.agents())) ?? [];
    const providers = (await read('the model providers', admin.providers())) ?? [];
    const mcpServers = mcpGateway && (await read('the MCP servers', admin.mcpServers()));
    const newest = sessionIds ? [] : ((await read('the sessions', admin.sessions(recentSessions + 1))) ?? []);
    const sessions = newest.slice(0, recentSessions);
    for (const id of sessionIds ?? []) {
      // One that is missing may be mistyped, which leaves the real one ungoverned.
      const session = await read(`session ${id} of TRUEFORGE_SESSION_IDS`, admin.session(id));
      if (session) sessions.push(session);
    }

    const specs = [...agents.map(({ manifest }) => manifest), ...sessions.flatMap((each) => inlineSpec(each) ?? [])];
    for (const server of new Set(specs.flatMap(looseServers).map(({ name }) => name))) {
      tools.set(server, await admin.tools(server).catch(messageOf));
    }
    for (const session of sessions) {
      // A session that has been deleted can run nothing.
      const found = policiesOf(session, at).catch(ignoreRefusal(404));
      policies.set(session.id, (await read(`session ${session.id}`, found)) ?? []);
    }
    const usesGateway = hasSignIn && options.usesGateway && (await read('the journal', options.usesGateway()));
    return {
      ...common,
      hasSignIn,
      usesGateway,
      agents,
      sessions,
      hasOlder: newest.length > recentSessions,
      providers,
      mcpServers,
    };
  };
}
