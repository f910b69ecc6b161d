import { randomUUID } from 'node:crypto';
import { firstValueFrom, merge, type Observable, timer } from 'rxjs';
import type { AgentIdentity } from '../../core/keys/agent-access.js';
import type { StdioServerConfig } from './config.js';
import { endOf, StdioEndpoint } from './endpoints/stdio-endpoint.js';
import { GovernedServer, type McpContext } from './server.js';
import { StdioConnection } from './upstreams/stdio-connection.js';

/** After a signal. Clients that send one do not wait long. */
const DRAIN_MS = 1000;

export interface Wrapped {
  readonly name: string;
  readonly config: StdioServerConfig;
  readonly pinTools: boolean;
  readonly identity: AgentIdentity;
  readonly onLog: (line: string) => void;
}

/** Stands between this process's stdio and one server's, until the client has left and has all of its answers. */
export async function wrapServer(
  { name, config, pinTools, identity, onLog }: Wrapped,
  context: McpContext,
): Promise<void> {
  const connection = new StdioConnection({ config, onLog, maxBytes: context.maxBytes, isShared: false });
  const upstream = { connect: () => connection.open(), stop: () => connection.stop() };
  // Nobody should approve a call for a client that has left.
  const stopping: Observable<unknown> = merge(context.stopping, endOf(process.stdin));
  const server = new GovernedServer(name, upstream, { ...context, stopping }, pinTools);
  const endpoint = new StdioEndpoint(server, { sessionId: randomUUID(), identity, server: name }, process.stdout);

  const signalled = firstValueFrom(context.stopping).then(() =>
    Promise.race([endpoint.answered(), firstValueFrom(timer(DRAIN_MS))]),
  );
  await Promise.race([endpoint.serve(process.stdin), signalled]);
  await server.stop();
}
