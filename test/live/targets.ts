import { once } from 'node:events';
import { createServer } from 'node:http';
import { afterEach, beforeEach } from '@jest/globals';
import { startSimulator } from '../../fixtures/simulator/index.js';
import { apiOf } from './api.js';
import { scriptedModel } from './scripted-model.js';
import { OPS, serveTools, WAREHOUSE } from './tools.js';

const PROVIDER = 'bridge-live';
const MODEL = `${PROVIDER}/scripted`;

/**
 * A target is a server with no sessions, fresh for each test. `run(script)` starts a session and gives its client,
 * with `told`, the results that its model was given. `executions()` is what the MCP servers were asked to do.
 */
export function useTarget(open) {
  const target = {};
  beforeEach(async () => void Object.assign(target, await open()));
  afterEach(async () => {
    const { close } = target;
    delete target.close;
    await close?.();
  });
  return target;
}

export async function simulatedTarget(options) {
  const simulator = await startSimulator(options);
  const api = apiOf(simulator.url);
  return {
    url: simulator.url,
    api,
    simulator,
    run(script, sessionOptions?) {
      const simulated = simulator.run(script, sessionOptions);
      return { ...api.session(simulated.id), told: simulated.told, simulated };
    },
    executions: () =>
      simulator.executions.filter(({ server }) => server !== null).map(({ session, ...execution }) => execution),
    close: () => simulator.stop(),
  };
}

export async function realTarget() {
  const url = process.env.SUITE_TARGET.replace(/\/+$/, '');
  const api = apiOf(url);
  async function must(method, path, body?) {
    const { data, error } = await api.request(method, path, body);
    if (error) throw new Error(`${method} ${path}: ${error.message}`);
    return data;
  }
  async function deleteOwnSessions() {
    const sessions = await api.all('/sessions');
    const own = sessions.filter(({ agent }) => agent.spec?.model.name === MODEL);
    for (const { id } of own) await must('DELETE', `/sessions/${id}`);
    return sessions.length - own.length;
  }
  if ((await deleteOwnSessions()) > 0) {
    throw new Error(
      `${url} has sessions of its own, and the daemon under test would answer them. Use an empty server.`,
    );
  }

  const model = scriptedModel();
  const executions = [];
  const server = createServer((request, response) =>
    request.url.startsWith('/mcp/') ? serveTools(request, response, executions) : model.serve(request, response),
  );
  await once(server.listen(0, '127.0.0.1').unref(), 'listening');
  const local = `http://127.0.0.1:${server.address().port}`;

  const models = [{ model_id: 'scripted', name: 'scripted', properties: {} }];
  await must('PUT', '/settings/model-providers', {
    manifest: { type: 'custom', name: PROVIDER, base_url: `${local}/v1`, models },
  });
  for (const name of [OPS, WAREHOUSE]) {
    const manifest = { type: 'remote', name, url: `${local}/mcp/${name}`, description: 'Test tools that do nothing' };
    await must('PUT', '/settings/mcp-servers', { manifest });
  }

  return {
    url,
    api,
    async run(script) {
      const preload = !script.some(({ calls }) => calls?.some(({ wrapped }) => wrapped));
      const mcp_servers = [OPS, WAREHOUSE].map((name) => ({ name, preload }));
      const { id } = await must('POST', '/sessions', { agent: { spec: { model: { name: MODEL }, mcp_servers } } });
      const { prompt, told } = model.load(script);
      await must('POST', `/sessions/${id}/turns`, {
        input: [{ type: 'user.message', content: prompt }],
        stream: false,
      });
      return { ...api.session(id), told };
    },
    executions: () => executions,
    async close() {
      await deleteOwnSessions();
      server.close();
      server.closeAllConnections();
    },
  };
}
