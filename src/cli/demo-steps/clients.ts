// One small client for each adapter but TrueForge's. Each has a key of its own, as a real one would.
import { randomUUID } from 'node:crypto';
import { UserError } from '../../util/errors.js';
import { outputOf } from './processes.js';
import type { Stage } from './stage.js';

async function post(url: string, key: string, body: object, headers = {}): Promise<Response> {
  const reply = await fetch(url, {
    method: 'POST',
    headers: { authorization: `Bearer ${key}`, 'content-type': 'application/json', ...headers },
    body: JSON.stringify(body),
  });
  if (!reply.ok) throw new UserError(`The demo's request to ${url} got ${reply.status}. ${await reply.text()}`);
  return reply;
}

/** Calls the MCP server's `shell` tool through the MCP gateway. */
export async function mcpClient({ urls, makeKey }: Stage): Promise<(command: string) => Promise<unknown>> {
  const key = await makeKey('desktop', '--role', 'agent', '--agent', 'desktop');
  const headers: Record<string, string> = { accept: 'application/json, text/event-stream' };
  const send = (message: object): Promise<Response> =>
    post(`${urls.service}/mcp/host`, key, { jsonrpc: '2.0', ...message }, headers);
  const params = { protocolVersion: '2025-11-25', capabilities: {}, clientInfo: { name: 'demo', version: '1' } };
  const greeting = await send({ id: randomUUID(), method: 'initialize', params });
  await greeting.text();
  headers['mcp-session-id'] = greeting.headers.get('mcp-session-id') ?? '';
  await send({ method: 'notifications/initialized' });
  return async (command) =>
    (await send({ id: randomUUID(), method: 'tools/call', params: { name: 'shell', arguments: { command } } })).text();
}

/** Runs the `hook` command as Claude Code does before a shell command, and gives whether it refused. */
export async function hookClient({ urls, sandbox, makeKey }: Stage): Promise<(command: string) => Promise<boolean>> {
  const env = { BRIDGE_URL: urls.service, BRIDGE_AGENT_KEY: await makeKey('laptop', '--role', 'agent') };
  const session_id = randomUUID();
  return async (command) => {
    const call = { tool_name: 'Bash', tool_input: { command }, tool_use_id: randomUUID() };
    const event = JSON.stringify({ hook_event_name: 'PreToolUse', session_id, ...call });
    return (await outputOf(sandbox.start(['hook'], env, event))).includes('"permissionDecision":"deny"');
  };
}

/** Asks the decision API about a refund, and gives its decision. */
export async function apiClient({ urls, makeKey }: Stage): Promise<(input: object) => Promise<string>> {
  const key = await makeKey('shop', '--role', 'agent', '--agent', 'shop');
  return async (input) => {
    const reply = await post(`${urls.service}/api/decide`, key, { tool: 'refund', input, session_id: randomUUID() });
    return ((await reply.json()) as { decision: string }).decision;
  };
}

export type AskModel = (path: string, body: object, session: string) => Promise<unknown>;

/** Sends a request through the model proxy with a virtual key, and gives the answer. */
export async function modelClient({ urls, makeKey }: Stage, member: string): Promise<AskModel> {
  const key = await makeKey(member, '--daily', '25');
  return async (path, body, session) => (await post(urls.proxy + path, key, body, { 'x-session-id': session })).json();
}
