// The agents of the soak run, one for each adapter. Each call names an order that no other call does.
import { setTimeout as sleep } from 'node:timers/promises';
import { request } from 'undici';
import type { McpServer } from '../../fixtures/mcp-server.js';
import { oneByOne, type Script, shell, type SimulatedSession, type Simulator } from '../../fixtures/simulator/index.js';
import { BridgeError, type DecisionClient } from '../../src/adapters/agents/client.js';
import { HOOK_PATH } from '../../src/adapters/agents/hooks/replies.js';
import { ask, question } from './chat-load.js';
import { chat } from './gateway-scene.js';

export interface SoakAgent {
  readonly perSecond: number;
  /** The `source` of its verdicts. A chat whose gateway is killed is finished by the watcher. */
  readonly sources: readonly string[];
  /** One piece of work. It rejects if a kill cuts it off. */
  work(): Promise<unknown>;
  /** The arguments of each call that its tools ran, by their own record. */
  ran(): unknown[];
  /** A kill between the verdict and the tool loses that call, since nobody asks for it again. */
  readonly losesCutCalls?: true;
}

let orders = 0;

/** One in fifteen is denied. */
const nextCommand = (): string =>
  ++orders % 15 === 0 ? `git push origin order-${orders}` : `grep -c order-${orders} /var/log/shop.log`;

/** One session in twenty has a call held. */
function nextScript(): Script {
  const calls = [0, 1, 2].map(() => shell(nextCommand()));
  if (Math.random() < 0.05) calls[2] = { tool: 'refund', input: { order: `order-${orders}`, amount: 900 } };
  return oneByOne(...calls).map((message) => ({ ...message, thinkMs: 150 }));
}

/** Half of the sessions are chats through the gateway, and the watcher finds the rest. */
export function trueForgeAgent(simulator: Simulator, gatewayUrl: string, live: Set<SimulatedSession>): SoakAgent {
  const mcp_servers = [{ name: 'ops', preload: true, require_approval_for_tools: ['@all'] }];
  const spec = { ...simulator.setup.defaultSpec, mcp_servers };
  let sessions = 0;
  return {
    perSecond: 20,
    sources: ['gateway', 'watcher'],
    async work() {
      const session = simulator.createSession({ script: nextScript(), spec });
      try {
        await (++sessions % 2 === 0 ? chat(gatewayUrl, session) : session.send());
      } finally {
        live.add(session);
      }
    },
    ran: () => simulator.executions.map(({ input }) => input),
  };
}

/** Each piece of work is a session of five calls, which the client then forgets without a word. */
export function mcpAgent(server: McpServer, url: string, key: string): SoakAgent {
  const accept = 'application/json, text/event-stream';
  const greeting = { protocolVersion: '2025-11-25', capabilities: {}, clientInfo: { name: 'soak', version: '1' } };
  return {
    perSecond: 2,
    sources: ['mcp'],
    losesCutCalls: true,
    async work() {
      const headers: Record<string, string> = {
        authorization: `Bearer ${key}`,
        'content-type': 'application/json',
        accept,
      };
      async function post(message: object): Promise<unknown> {
        const reply = await request(url, {
          method: 'POST',
          headers,
          body: JSON.stringify({ jsonrpc: '2.0', ...message }),
        });
        const text = await reply.body.text();
        if (reply.statusCode >= 400) throw new Error(text);
        return reply.headers['mcp-session-id'];
      }
      headers['mcp-session-id'] = String(await post({ id: 0, method: 'initialize', params: greeting }));
      await post({ method: 'notifications/initialized' });
      for (let id = 1; id <= 5; id++)
        await post({ id, method: 'tools/call', params: { name: 'shell', arguments: { command: nextCommand() } } });
    },
    ran: () => server.calls().map(({ params }) => params?.arguments),
  };
}

/** The provider proposes the same call each time, so these are told apart only by their number. */
export function modelAgent(port: number): SoakAgent {
  const [asked, ran] = [question('call', 10_000), [] as unknown[]];
  return {
    perSecond: 10,
    sources: ['proxy'],
    losesCutCalls: true,
    work: () => ask({ port }, asked).then(() => ran.push({ command: 'ls -la src' })),
    ran: () => ran,
  };
}

/** Asks again with the same call id until an answer comes, as the decision API allows. */
async function persistently<Reply>(request: () => Promise<Reply>): Promise<Reply> {
  for (; ; await sleep(200)) {
    try {
      return await request();
    } catch (error) {
      if (!(error instanceof BridgeError) || (error.status ?? 500) < 500) throw error;
    }
  }
}

export function askingAgent(client: DecisionClient, source: 'api' | 'hook'): SoakAgent {
  const ran: unknown[] = [];
  let calls = 0;
  return {
    perSecond: 10,
    sources: [source],
    async work() {
      const [session_id, call_id] = [`${source}-${Math.floor(++calls / 20)}`, `call-${calls}`];
      const input = { command: nextCommand() };
      const event = { session_id, cwd: '/srv', tool_name: 'Bash', tool_input: input, tool_use_id: call_id };
      const hook = (fields: object): Promise<object> => client.request(HOOK_PATH, { ...event, ...fields });
      const isAllowed = await persistently(async () =>
        source === 'api'
          ? (await client.decide({ tool: 'shell', input, session_id, call_id })).decision === 'allow'
          : Object.keys(await hook({ hook_event_name: 'PreToolUse' })).length === 0,
      );
      if (!isAllowed) return;
      ran.push(input);
      await persistently<unknown>(() =>
        source === 'api'
          ? client.report({ session_id, call_id, result: '3' })
          : hook({ hook_event_name: 'PostToolUse', tool_response: { stdout: '3' } }),
      );
    },
    ran: () => ran,
  };
}
