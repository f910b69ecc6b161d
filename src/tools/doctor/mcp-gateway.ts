import { z } from 'zod';
import { KEY_HEADER, TRUEFORGE_MEMBER } from '../../core/keys/agent-access.js';
import { sha256 } from '../../core/input/hash.js';
import type { McpServer } from './admin.js';
import { askOwnService } from './own-service.js';

const description = z.object({
  member: z.string().optional(),
  /** A URL may hold a key, so only its hash is told. A stdio server has none. */
  servers: z.record(z.string(), z.object({ url_hash: z.string().optional(), headers: z.array(z.string()) })),
});

/** A running MCP gateway's own account of the servers that TrueForge's key may reach. */
export interface McpGateway extends z.output<typeof description> {
  readonly url: string;
  /** As much of the key as TrueForge shows of a stored one. */
  readonly keyEnding: string;
}

/** How one of TrueForge's MCP servers stands to the gateway. */
export type McpRoute =
  | { readonly state: 'behind' }
  | { readonly state: 'movable'; readonly to: string }
  | { readonly state: 'stuck'; readonly why: string; readonly fix: string };

const MAKE_KEY = `Make one with "trueforge-bridge keys create NAME --role agent --member ${TRUEFORGE_MEMBER}"`;

/** It rejects unless the gateway takes the key for TrueForge's. */
export async function askMcpGateway(url: string, trueforgeUrl: string, key: string | undefined): Promise<McpGateway> {
  if (!key) throw new Error(`TrueForge needs a key for the MCP gateway. ${MAKE_KEY}, and put it in BRIDGE_MCP_KEY`);
  const { statusCode, body } = await askOwnService({ name: 'MCP gateway', url, path: '/mcp', trueforgeUrl, key });
  if (statusCode === 401) throw new Error(`${url} does not accept BRIDGE_MCP_KEY. ${MAKE_KEY} on its store`);
  const { data } = description.safeParse(body);
  if (!data) throw new Error(`What answers at ${url} is not "trueforge-bridge serve --mcp" (HTTP ${statusCode})`);
  if (data.member !== TRUEFORGE_MEMBER) throw new Error(`The key in BRIDGE_MCP_KEY is another member's. ${MAKE_KEY}`);
  return { url, keyEnding: key.slice(-3), ...data };
}

const stuck = (why: string, fix: string): McpRoute => ({ state: 'stuck', why, fix });

/** A server may move only to the gateway's server of its own name and address, so rules and calls mean what they did. */
export function mcpRouteOf({ name, manifest: { url, auth } }: McpServer, gateway: McpGateway): McpRoute {
  if (auth && auth.type !== 'header') {
    return stuck(
      'Each user signs in to it with OAuth, and the gateway holds one credential for a server.',
      'Leave it where it is, with "@all" in require_approval_for_tools.',
    );
  }
  const entry = Object.hasOwn(gateway.servers, name) ? gateway.servers[name] : undefined;
  if (!entry) {
    return stuck(
      "The gateway has no server of that name that TrueForge's key may reach.",
      `Add "${name}" to the file of "serve --mcp", with its address and its headers.`,
    );
  }
  const to = `${gateway.url}/mcp/${name}`;
  const { [KEY_HEADER]: storedKey, ...headers } = auth?.headers ?? {};
  if (url === to) return storedKey?.endsWith(gateway.keyEnding) ? { state: 'behind' } : { state: 'movable', to };
  if (!URL.canParse(url) || entry.url_hash !== sha256(new URL(url).href)) {
    return stuck(
      "The gateway's server of that name has another address.",
      `Give "${name}" in the file of "serve --mcp" the URL that TrueForge has for it.`,
    );
  }
  const missing = Object.keys(headers).filter((header) => !entry.headers.includes(header.toLowerCase()));
  if (missing.length === 0) return { state: 'movable', to };
  return stuck(
    `TrueForge sends it ${missing.join(', ')}, and the gateway would not.`,
    `Add those headers to "${name}" in the file of "serve --mcp". TrueForge does not give out their values.`,
  );
}
