import { setTimeout as sleep } from 'node:timers/promises';
import { McpServer } from '@modelcontextprotocol/sdk/server/mcp.js';
import { StreamableHTTPServerTransport } from '@modelcontextprotocol/sdk/server/streamableHttp.js';
import { z } from 'zod';

export const OPS = 'bridge-live-ops';
export const WAREHOUSE = 'bridge-live-warehouse';

export const DESTRUCTIVE = { readOnlyHint: false, destructiveHint: true };

/** Under TrueForge's default selectors, a tool with no annotations never pauses. */
export const TOOLS = {
  [OPS]: { shell: DESTRUCTIVE, wipe_disk: undefined, read_file: { readOnlyHint: true } },
  [WAREHOUSE]: { shell: DESTRUCTIVE, 'rows.delete': DESTRUCTIVE },
};

export const shell = (command, more = {}) => ({ server: OPS, tool: 'shell', input: { command }, ...more });
export const slowShell = (command, delayMs) => shell(command, { input: { command, delayMs }, delayMs });
export const unlisted = (tool, input) => ({ server: OPS, tool, input, unlisted: true });

/** A real MCP server at `/mcp/NAME`, whose tools do nothing but note that they were called. */
export async function serveTools(request, response, executions, tools = TOOLS) {
  if (request.method !== 'POST') return response.writeHead(405).end();
  const name = request.url.split('/').at(-1);
  const server = new McpServer({ name, version: '1.0.0' });
  for (const [tool, annotations] of Object.entries(tools[name] ?? {})) {
    server.registerTool(tool, { description: tool, inputSchema: z.looseObject({}), annotations }, async (input) => {
      executions.push({ server: name, tool, input });
      await sleep(input.delayMs ?? 0, undefined, { ref: false });
      return { content: [{ type: 'text', text: 'ok' }] };
    });
  }
  const transport = new StreamableHTTPServerTransport({ sessionIdGenerator: undefined, enableJsonResponse: true });
  response.on('close', () => void server.close());
  await server.connect(transport);
  await transport.handleRequest(request, response);
}
