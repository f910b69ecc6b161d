import { randomUUID } from 'node:crypto';
import { startMcpServer } from '../../../fixtures/mcp-server.js';
import { connect, startGateway, textOf } from '../../mcp/support.js';
import type { Driver } from '../driver.js';
import { serviceControls } from './service.js';

function sessionOn(gateway, server, results) {
  const id = randomUUID();
  const connected = connect(gateway.urlOf('ops'), { headers: { 'x-session-id': id } });
  const ids = new Set();
  return {
    id,
    async propose(...calls) {
      const client = await connected;
      const answers = calls.map(async ({ tool, input, arguments: text = JSON.stringify(input), result = 'ok' }) => {
        const callId = randomUUID();
        ids.add(callId);
        results.set(callId, result);
        const params = `{"name":${JSON.stringify(tool)},"arguments":${text}}`;
        const answer = await client.send(`{"jsonrpc":"2.0","id":"${callId}","method":"tools/call","params":${params}}`);
        return answer.error?.message ?? (answer.result.isError ? textOf(answer) : '');
      });
      return (await Promise.all(answers)).join('');
    },
    ran: () =>
      server
        .calls()
        .filter((call) => ids.has(call.id))
        .map(({ params }) => ({ tool: params.name, input: params.arguments })),
  };
}

export const mcpGateway: Driver = {
  name: 'the MCP gateway',
  source: 'mcp',
  cannot: {},
  async start({ sops, holdTimeoutMs, holdWaitMs = holdTimeoutMs + 60_000 }) {
    const server = await startMcpServer();
    const results = new Map();
    server.script = ({ id }, response) => {
      if (!results.has(id)) return false;
      const text = results.get(id);
      const result = { content: [{ type: 'text', text }] };
      response
        .writeHead(200, { 'content-type': 'application/json' })
        .end(JSON.stringify({ jsonrpc: '2.0', id, result }));
      return true;
    };
    const env = { BRIDGE_HOLD_TIMEOUT_MS: String(holdTimeoutMs), BRIDGE_MCP_HOLD_WAIT_MS: String(holdWaitMs) };
    const gateway = await startGateway({ ops: { url: server.url } }, { sops, env, outlivesTest: true });
    const controls = serviceControls(gateway, (path, json) => gateway.api(path, { json }));
    return {
      ...controls,
      newSession: () => sessionOn(gateway, server, results),
      stop: () => controls.stop().finally(server.close),
    };
  },
};
