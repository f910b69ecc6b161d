import type { McpServer, Provider } from './admin.js';
import { unlessProxied } from './agent-gaps.js';
import type { Gap } from './coverage.js';
import { type McpGateway, mcpRouteOf } from './mcp-gateway.js';
import { routeOf, shownUrl } from './routing.js';
import type { Survey } from './survey.js';

export const isProxied = (provider: Provider | undefined, { proxy }: Survey): boolean =>
  provider !== undefined && proxy !== undefined && routeOf(provider, proxy).state === 'proxied';

/** The proxy is optional. Once one is named, a provider that goes round it is a way round the rules. */
function providerGaps(provider: Provider, { proxy, failures }: Survey): Gap[] {
  const gap = { kind: 'direct_provider', provider: provider.name } as const;
  const calls = `TrueForge calls it at ${shownUrl(provider)}`;
  if (failures.some(({ subject }) => subject === 'proxy')) return [];
  if (!proxy) {
    const reason = `${calls}, and no proxy is named. Before 0.185, a call that reuses an approved id skips its pause.`;
    return [{ ...gap, severity: 'note', reason, fix: 'Run "proxy", and give its URL to "doctor --fix --proxy".' }];
  }
  const route = routeOf(provider, proxy);
  if (route.state === 'proxied') return [];
  if (route.state === 'stuck') return [{ ...gap, severity: 'blind', reason: `${calls}. ${route.why}`, fix: route.fix }];
  const needsKey = route.state !== 'movable' || route.needsKey;
  const reason = `${calls}, and not through the proxy${needsKey ? ' with a virtual key' : ''}.`;
  const fix = `Run "doctor --fix"${needsKey ? ' with BRIDGE_PROXY_KEY set' : ''}.`;
  return [{ ...gap, severity: 'blind', reason, fix }];
}

export const serversBehindGateway = ({ mcpGateway, mcpServers = [] }: Survey): Set<string> =>
  new Set(
    mcpServers.filter((each) => mcpGateway && mcpRouteOf(each, mcpGateway).state === 'behind').map(({ name }) => name),
  );

/** Only a note, since each of its tools that does not pause is a gap of its own. */
function directServerGaps(server: McpServer, gateway: McpGateway): Gap[] {
  const route = mcpRouteOf(server, gateway);
  if (route.state === 'behind') return [];
  const { why, fix } = route.state === 'stuck' ? route : { why: undefined, fix: 'Run "doctor --fix".' };
  const reason = `TrueForge does not call it through the MCP gateway with BRIDGE_MCP_KEY.${why ? ` ${why}` : ''}`;
  return [{ kind: 'direct_server', severity: 'note', server: server.name, reason, fix }];
}

const SIGN_IN = {
  kind: 'hidden_sessions',
  reason:
    "The server has OIDC sign-in, where a session is its creator's alone. The watcher cannot answer other users' " +
    'pauses, and this audit may not see their sessions.',
  fix: 'Send its clients through the gateway of "serve", or every model provider through the proxy.',
} as const;

const SIGN_IN_AT_GATEWAY: Gap = {
  kind: 'hidden_sessions',
  severity: 'note',
  reason:
    'The server has OIDC sign-in, and the gateway governs each user who comes through it. The watcher and this audit ' +
    "cannot see other users' sessions, so neither would notice a turn of theirs that goes round the gateway.",
};

const UNWATCHED: Gap = {
  kind: 'hidden_sessions',
  severity: 'note',
  reason: 'TRUEFORGE_SESSION_IDS is set, so other sessions are neither governed nor audited.',
};

const olderSessions = ({ sessions }: Survey): Gap => ({
  kind: 'hidden_sessions',
  severity: 'note',
  reason: `Only the newest ${sessions.length} sessions were read. An older one can be resumed, with its own inline agent or policies.`,
  fix: 'Read more with "doctor --sessions".',
});

/** The gaps that belong to no one agent. */
export function serverGaps(survey: Survey): Gap[] {
  const { failures, hasSignIn, watchesAll, providers, mcpGateway, mcpServers = [] } = survey;
  const allProxied = providers.length > 0 && providers.every((provider) => isProxied(provider, survey));
  return [
    ...failures.map(({ what, why }): Gap => ({
      kind: 'unreadable',
      severity: 'unchecked',
      reason: `Could not read ${what}: ${why}`,
    })),
    ...(hasSignIn ? [survey.usesGateway ? SIGN_IN_AT_GATEWAY : unlessProxied(allProxied, SIGN_IN)] : []),
    ...(watchesAll ? [] : [UNWATCHED]),
    ...(survey.hasOlder ? [olderSessions(survey)] : []),
    ...providers.flatMap((provider) => providerGaps(provider, survey)),
    ...mcpServers.flatMap((server) => (mcpGateway ? directServerGaps(server, mcpGateway) : [])),
  ];
}
