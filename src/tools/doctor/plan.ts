import { approvalSelectors, selectorsWithAll } from '../../adapters/trueforge/selectors.js';
import { KEY_HEADER } from '../../core/keys/agent-access.js';
import { UserError } from '../../util/errors.js';
import type { McpServer, Provider } from './admin.js';
import { type McpGateway, mcpRouteOf } from './mcp-gateway.js';
import type { Proxy } from './proxy.js';
import { routeOf, shownUrl } from './routing.js';
import { looseServers, type Spec } from './spec.js';
import { inlineSpec, type Survey } from './survey.js';

export interface Edit {
  readonly field: string;
  readonly from: unknown;
  readonly to: unknown;
}

/** One write to TrueForge. It holds no secret, so it can be shown. */
export interface Change {
  readonly target: 'agent' | 'session' | 'provider' | 'mcp_server';
  readonly id: string;
  readonly name: string;
  readonly edits: readonly Edit[];
}

const selectorEdits = (spec: Spec | undefined): Edit[] =>
  (spec ? looseServers(spec) : []).map((use) => ({
    field: `mcp_servers[${use.name}].require_approval_for_tools`,
    from: approvalSelectors(use),
    to: selectorsWithAll(use),
  }));

const refusal = (why: string): UserError => new UserError(`Nothing was changed. ${why}`);

function providerChange(provider: Provider, proxy: Proxy, virtualKey?: string): Change[] {
  const route = routeOf(provider, proxy);
  if (route.state === 'locked') {
    throw refusal(
      `The proxy ${virtualKey ? 'does not accept the key in BRIDGE_PROXY_KEY' : 'needs a virtual key'}. ` +
        'Make one with "trueforge-bridge keys create NAME --role proxy" on its store, and put it in BRIDGE_PROXY_KEY.',
    );
  }
  if (route.state !== 'movable') return [];
  if (virtualKey && !route.needsKey) {
    throw refusal(
      'The proxy has no virtual keys, so it would not accept BRIDGE_PROXY_KEY. ' +
        "Make the key on the proxy's store, or unset it to keep each provider's own key.",
    );
  }
  const edits = [
    { field: 'base_url', from: shownUrl(provider), to: route.to },
    ...(route.needsKey ? [{ field: 'auth.api_key', from: 'the stored key', to: 'the key in BRIDGE_PROXY_KEY' }] : []),
  ];
  return [{ target: 'provider', id: provider.name, name: provider.name, edits }];
}

function serverChange(server: McpServer, gateway: McpGateway): Change[] {
  const route = mcpRouteOf(server, gateway);
  if (route.state !== 'movable') return [];
  const { url, auth } = server.manifest;
  const key = { from: auth?.headers?.[KEY_HEADER] ? 'the stored key' : 'none', to: 'the key in BRIDGE_MCP_KEY' };
  const edits = [
    // The path of an MCP server's URL may be its key.
    ...(url === route.to ? [] : [{ field: 'url', from: new URL(url).origin, to: route.to }]),
    { field: `auth.headers.${KEY_HEADER}`, ...key },
  ];
  return [{ target: 'mcp_server', id: server.name, name: server.name, edits }];
}

/** What `--fix` would write. It throws, so that nothing at all is written, if the proxy would refuse a provider's key. */
export function plan(survey: Survey, virtualKey?: string): Change[] {
  const { agents, sessions, providers, proxy, mcpGateway, mcpServers = [], failures } = survey;
  const fatal = failures.find(({ subject }) => subject !== undefined);
  if (fatal) throw refusal(`${fatal.why}.`);
  const changes: Change[] = [
    ...agents.map(({ id, name, manifest }): Change => ({ target: 'agent', id, name, edits: selectorEdits(manifest) })),
    ...sessions.map((session): Change => ({
      target: 'session',
      id: session.id,
      name: session.id,
      edits: selectorEdits(inlineSpec(session)),
    })),
    ...providers.flatMap((provider) => (proxy ? providerChange(provider, proxy, virtualKey) : [])),
    ...mcpServers.flatMap((server) => (mcpGateway ? serverChange(server, mcpGateway) : [])),
  ];
  return changes.filter(({ edits }) => edits.length > 0);
}
