import { statSync } from 'node:fs';
import { concatMap, merge, take, tap } from 'rxjs';
import { folderChanges } from '../../../streams/folder-changes.js';
import { type Identify, identifyAlone } from '../../adapters/mcp/calls/identify.js';
import { HttpEndpoint } from '../../adapters/mcp/endpoints/http-endpoint.js';
import { Servers } from '../../adapters/mcp/servers.js';
import { maskText } from '../../core/input/mask.js';
import { AgentAccess, mayReach } from '../../core/keys/agent-access.js';
import { gaugeOf } from '../../integrations/telemetry/metric.js';
import { messageOf } from '../../util/errors.js';
import { ApiError } from '../api/api-error.js';
import { ownWorkspace } from '../settings/environment.js';
import { mcpServersIn } from '../settings/mcp-settings.js';
import type { FeatureOf, Service } from './feature.js';
import { mcpContext } from './mcp-context.js';

/** With the time that stdio servers get to end, within the service's own limit. */
const DRAIN_MS = 3500;

function stampOf(file: string): string {
  try {
    const { ino, size, ctimeMs } = statSync(file);
    return `${ino} ${size} ${ctimeMs}`;
  } catch (error) {
    return messageOf(error);
  }
}

/** Serves each server of an `mcpServers` file at `/mcp/NAME`. `identifyIn` says whose each call is. */
export function mcpGateway(
  file: string,
  identifyIn: (service: Service) => Identify | Promise<Identify> = () => identifyAlone,
): FeatureOf {
  const firstStamp = stampOf(file);
  const first = mcpServersIn(file);
  return async (service) => {
    const { keyring, follower, log, metrics, stopping } = service;
    const { context, rules, hasRules } = await mcpContext(service, await identifyIn(service));
    let isStopping = false;
    const servers = new Servers(context, {
      onLog: (server, line) => log.info({ event: 'mcp_server_log', server }, maskText(line)),
      onRemoved: (server) => endpoint.sessions.endAllOf(server),
    });
    const access = new AgentAccess({ host: service.settings.host, workspace: ownWorkspace() }, keyring, () =>
      follower.catchUp(),
    );
    const endpoint: HttpEndpoint = new HttpEndpoint({
      context,
      access,
      servers,
      problem: () =>
        isStopping
          ? 'The gateway is shutting down.'
          : hasRules()
            ? undefined
            : 'The gateway has not loaded its rules yet.',
    });
    gaugeOf(metrics, 'mcp_sessions', 'Sessions that the MCP gateway keeps.', () => endpoint.sessions.size);

    const use = (configs: typeof first): void => {
      servers.use(configs);
      log.info({ event: 'mcp_servers', file, servers: [...configs.keys()] }, 'Loaded the MCP servers.');
    };
    const reload = (): void => {
      try {
        use(mcpServersIn(file));
      } catch (error) {
        context.onError(`${messageOf(error)} The servers stay as they were.`);
      }
    };
    use(first);

    return {
      open(app) {
        app.get('/mcp', async (request) => {
          const { identity, refusal } = await access.admit(request.headers);
          if (refusal) throw new ApiError(refusal.status, refusal.code, refusal.message);
          return { member: identity.member, servers: servers.describe((name) => mayReach(identity, name)) };
        });
        // A client that was given the address with no server's name is told the names.
        app.post('/mcp', {
          onRequest: (request, reply) => endpoint.serve('', request.raw, reply.hijack().raw),
          handler: () => undefined,
        });
        app.all<{ Params: { '*': string } }>('/mcp/*', {
          // Taken over before Fastify reads the body, as the bytes themselves are passed on.
          onRequest: (request, reply) =>
            endpoint.serve(request.params['*'].replace(/\/$/, ''), request.raw, reply.hijack().raw),
          handler: () => undefined,
        });
      },
      background: merge(rules, folderChanges(() => stampOf(file), firstStamp).pipe(tap(reload))),
      work: stopping.pipe(
        take(1),
        concatMap(async () => {
          isStopping = true;
          await endpoint.drain(DRAIN_MS);
          await servers.stop();
          await context.decider.flush();
        }),
      ),
    };
  };
}
