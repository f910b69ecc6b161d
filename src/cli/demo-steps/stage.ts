import { randomBytes } from 'node:crypto';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { defer, lastValueFrom, type Observable, retry, Subject } from 'rxjs';
import { type McpServer, startMcpServer } from '../../../fixtures/mcp-server.js';
import { furnish, type Simulator, startSimulator } from '../../../fixtures/simulator/index.js';
import { type ScriptedUpstream, startUpstream } from '../../../fixtures/upstreams/index.js';
import type { Verdict } from '../../journal/events.js';
import { failureOf, openSandbox, outputOf, type RunningCommand, type Sandbox } from './processes.js';

const READY = { delay: 50, count: 400 };

export const RULES = fileURLToPath(new URL('../../../fixtures/sops', import.meta.url));

/** A real `serve` with every adapter, and stand-ins for all that it governs. */
export interface Stage {
  readonly sandbox: Sandbox;
  readonly trueforge: Simulator;
  readonly provider: ScriptedUpstream;
  readonly mcpServer: McpServer;
  readonly urls: { readonly service: string; readonly gateway: string; readonly proxy: string };
  readonly token: string;
  /** As the service logs them. It fails when the service ends. */
  readonly verdicts: Observable<Verdict>;
  readonly makeKey: (name: string, ...options: string[]) => Promise<string>;
  close(): Promise<void>;
}

interface Listening {
  readonly event: 'listening';
  readonly port: number;
  readonly gateway_port: number;
  readonly proxy_port: number;
}

/** Resolves once the service listens. It goes on reading the log, so that the log never backs up. */
function followLog(service: RunningCommand, verdicts: Subject<Verdict>): Promise<Listening> {
  return new Promise((resolve, reject) => {
    const read = async (): Promise<never> => {
      for await (const line of service.lines) {
        const logged = JSON.parse(line) as Listening | Verdict | { event?: undefined };
        if (logged.event === 'listening') resolve(logged);
        if (logged.event === 'verdict') verdicts.next(logged);
      }
      return failureOf(service);
    };
    read().catch((error: Error) => {
      reject(error);
      verdicts.error(error);
    });
  });
}

/** A service listens a moment before it can judge a call. */
function untilReady(url: string): Promise<void> {
  const ask = async (): Promise<void> => {
    const reply = await fetch(`${url}/readyz`);
    const problems = await reply.text();
    if (!reply.ok) throw new Error(`The demo's service is not ready: ${problems}`);
  };
  return lastValueFrom(defer(ask).pipe(retry(READY)));
}

export async function openStage(): Promise<Stage> {
  const sandbox = openSandbox();
  const [trueforge, provider, mcpServer] = await Promise.all([
    startSimulator({ contract: 'new-turn', logRequests: false }),
    startUpstream(),
    startMcpServer(),
  ]);
  furnish(trueforge);
  writeFileSync(join(sandbox.folder, 'mcp.json'), JSON.stringify({ mcpServers: { host: { url: mcpServer.url } } }));
  const token = randomBytes(18).toString('base64url');
  const service = sandbox.keep(['serve', '--local', '--sops', RULES, '--mcp', 'mcp.json'], {
    ...provider.env,
    TRUEFORGE_BASE_URL: trueforge.url,
    BRIDGE_TOKEN: token,
    BRIDGE_PORT: '0',
    BRIDGE_GATEWAY_PORT: '0',
    BRIDGE_PROXY_PORT: '0',
    // No person sits at the simulated chats.
    BRIDGE_GATEWAY_CONFIRM: 'false',
    BRIDGE_OPENAI_API_KEY: 'simulated',
    BRIDGE_ANTHROPIC_API_KEY: 'simulated',
    BRIDGE_GOOGLE_API_KEY: 'simulated',
  });
  const verdicts = new Subject<Verdict>();
  const { port, gateway_port, proxy_port } = await followLog(service, verdicts);
  const urlOf = (at: number): string => `http://127.0.0.1:${at}`;
  await untilReady(urlOf(port));

  return {
    ...{ sandbox, trueforge, provider, mcpServer, token, verdicts },
    urls: { service: urlOf(port), gateway: urlOf(gateway_port), proxy: urlOf(proxy_port) },
    makeKey: (name, ...options) => outputOf(sandbox.start(['keys', 'create', name, ...options])),
    async close() {
      service.stop();
      await service.ended;
      mcpServer.close();
      await Promise.all([trueforge.stop(), provider.close()]);
    },
  };
}
