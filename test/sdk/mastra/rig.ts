import { once } from 'node:events';
import { createServer } from 'node:http';
import { z } from 'zod';
import { serveTools } from '../../live/tools.js';
import { afterTest } from '../support.js';

process.env.MASTRA_TELEMETRY_DISABLED = '1';

export async function loadMastra(core, mcp) {
  const parts = ['', '/agent', '/agent/durable', '/tools', '/workflows', '/storage', '/memory', '/request-context'];
  const mastra = {};
  for (const name of [...parts.map((part) => core + part), mcp]) Object.assign(mastra, await import(name));
  return mastra;
}

const usage = { inputTokens: 1, outputTokens: 1, totalTokens: 2 };
let callCount = 0;

/** A model that answers each prompt with `reply(prompt)`: text, or a list of `[tool, input]` calls. */
export function modelThat(reply) {
  function answer({ prompt }) {
    const said = reply(prompt);
    if (typeof said === 'string') return { content: [{ type: 'text', text: said }], finishReason: 'stop' };
    const content = said.map(([toolName, input]) => ({
      type: 'tool-call',
      toolCallId: `call_${(callCount += 1)}`,
      toolName,
      input: JSON.stringify(input),
    }));
    return { content, finishReason: 'tool-calls' };
  }
  const streamed = (part) =>
    part.type === 'text'
      ? ['text-start', 'text-delta', 'text-end'].map((type) => ({ type, id: 't', delta: part.text }))
      : [part];
  return {
    specificationVersion: 'v2',
    provider: 'scripted',
    modelId: 'scripted',
    supportedUrls: {},
    doGenerate: async (request) => ({ ...answer(request), usage, warnings: [] }),
    async doStream(request) {
      const { content, finishReason } = answer(request);
      const parts = [{ type: 'stream-start', warnings: [] }, ...content.flatMap(streamed)];
      return { stream: ReadableStream.from([...parts, { type: 'finish', finishReason, usage }]) };
    },
  };
}

/** Makes one step's calls after another, and notes in `told` the results that it is given. */
export function scripted(steps, told = []) {
  return modelThat((prompt) => {
    const since = prompt.slice(prompt.findLastIndex(({ role }) => role === 'user'));
    const results = since.filter(({ role }) => role === 'tool').flatMap(({ content }) => content);
    told.splice(0, Infinity, ...results.map(({ output }) => output.value));
    let left = results.length;
    return steps.find((calls) => (left -= calls.length) < 0) ?? 'Done.';
  });
}

export function shellTool({ createTool }, ran, more = {}) {
  return createTool({
    id: 'shell',
    description: 'Notes a command',
    inputSchema: z.object({ command: z.string() }),
    outputSchema: z.object({ exitCode: z.number() }),
    execute: async ({ command }) => (ran.push(command), { exitCode: command.includes('--fail') ? 1 : 0 }),
    ...more,
  });
}

/** Runs an agent to its end by either method. */
export async function run(agent, method, options?) {
  const result = await agent[method]('Go.', options);
  if (method === 'generate') return result;
  await result.consumeStream();
  return result;
}

/** A client of a real MCP server on loopback, known as `my_ops`, with the tools `shell` and `rows.delete`. */
export async function mcpClient({ MCPClient }) {
  const executions = [];
  const server = createServer((request, response) => serveTools(request, response, executions));
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const url = new URL(`http://127.0.0.1:${server.address().port}/mcp/bridge-live-warehouse`);
  const client = new MCPClient({ id: url.href, servers: { my_ops: { url } } });
  afterTest(async () => {
    await client.disconnect();
    server.close().closeAllConnections();
  });
  return { client, executions };
}
