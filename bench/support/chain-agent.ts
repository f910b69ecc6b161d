// A model and an MCP server for a real TrueForge. The model calls one tool `length` times, and neither takes any time.
import { once } from 'node:events';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { json } from 'node:stream/consumers';

export interface ChainAgent {
  readonly url: string;
  /** When each call ran. */
  readonly ranAt: number[];
  close(): void;
}

const SHELL = {
  name: 'shell',
  inputSchema: { type: 'object' },
  annotations: { readOnlyHint: false, destructiveHint: true },
};

const frame = (delta: object, finish_reason: string | null): string =>
  `data: ${JSON.stringify({ id: 'chat', model: 'chain', choices: [{ index: 0, delta, finish_reason }] })}\n\n`;

export async function startChainAgent(length: number): Promise<ChainAgent> {
  const ranAt: number[] = [];

  async function model(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const { messages } = (await json(request)) as { messages: { role: string }[] };
    const step = messages.filter(({ role }) => role === 'assistant').length;
    const called = { name: SHELL.name, arguments: JSON.stringify({ command: `touch /srv/file-${step}` }) };
    const tool_calls = [{ index: 0, id: `call_${step}`, type: 'function', function: called }];
    const [said, reason] = step < length ? [{ tool_calls }, 'tool_calls'] : [{ content: 'Done.' }, 'stop'];
    response.writeHead(200, { 'content-type': 'text/event-stream' });
    response.end(`${frame({ role: 'assistant', ...said }, null)}${frame({}, reason)}data: [DONE]\n\n`);
  }

  async function tools(request: IncomingMessage, response: ServerResponse): Promise<unknown> {
    if (request.method !== 'POST') return response.writeHead(405).end();
    const { id, method, params } = (await json(request)) as { id?: number; method: string; params?: object };
    if (id === undefined) return response.writeHead(202).end();
    if (method === 'tools/call') ranAt.push(performance.now());
    const results: Record<string, object> = {
      initialize: { ...params, capabilities: { tools: {} }, serverInfo: { name: 'ops', version: '1.0.0' } },
      'tools/list': { tools: [SHELL] },
      'tools/call': { content: [{ type: 'text', text: 'ok' }] },
    };
    response.writeHead(200, { 'content-type': 'application/json' });
    return response.end(JSON.stringify({ jsonrpc: '2.0', id, result: results[method] ?? {} }));
  }

  const server = createServer((request, response) => void (request.url === '/mcp' ? tools : model)(request, response));
  // Closing an idle socket could fail a request that the server has just written to it.
  server.keepAliveTimeout = 0;
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    ranAt,
    close: () => server.close().closeAllConnections(),
  };
}
