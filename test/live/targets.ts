import { once } from 'node:events';
import { createServer } from 'node:http';
import { afterEach, beforeEach } from '@jest/globals';
import { startSimulator } from '../../fixtures/simulator/index.js';
import { apiOf } from './api.js';
import { scriptedModel } from './scripted-model.js';
import { serveTools, TOOLS } from './tools.js';

export const PROVIDER = 'bridge-live';
export const MODEL = `${PROVIDER}/scripted`;
export const MODELS = [{ model_id: 'scripted', name: 'scripted', properties: {} }];

const isOwnAgent = ({ name }) => name.startsWith('bridge-live');
const isOwnSession = ({ agent }) => (agent.spec ? agent.spec.model.name.endsWith('/scripted') : isOwnAgent(agent));
const isOwnProvider = ({ manifest }) => manifest.models.every(({ name }) => name === 'scripted');

/**
 * A target is a server with no sessions, fresh for each test. `run(script)` starts a session and gives its client,
 * with `told`, the results that its model was given. `executions()` is what the MCP servers were asked to do.
 * `run` takes the name of a saved `agent`, or an inline `spec`. `promptFor(script)` is the first message with which a
 * client starts a script itself. `addServer(name, tools)` offers one more MCP server.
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
  for (const [name, tools] of Object.entries(TOOLS)) simulator.setup.mcpServers.set(name, tools);
  simulator.setup.saveProvider({ type: 'custom', name: PROVIDER, base_url: 'http://127.0.0.1:9/v1', models: MODELS });
  return {
    url: simulator.url,
    api,
    simulator,
    promptFor: (script) => simulator.promptFor(script),
    addServer: (name, tools) => void simulator.setup.mcpServers.set(name, tools),
    logIn: (name) => ({ name, ...simulator.logIn(name) }),
    run(script, sessionOptions?) {
      const simulated = simulator.run(script, sessionOptions);
      return { ...api.session(simulated.id), told: simulated.told, simulated };
    },
    executions: () =>
      simulator.executions.filter(({ server }) => server !== null).map(({ session, ...execution }) => execution),
    close: () => simulator.stop(),
  };
}

/** With sign-in, `users` has the credentials of an admin, and then of each user whose sessions the cases make. */
export async function realTarget(users = [{}]) {
  const url = process.env.SUITE_TARGET.replace(/\/+$/, '');
  const apis = users.map((credentials) => apiOf(url, credentials));
  const [api] = apis;
  const { must } = api;
  const lists = [...apis.map((each) => [each, '/sessions', isOwnSession]), [api, '/agents', isOwnAgent]];
  /** Returns how much is left that is someone else's. */
  async function deleteOwn() {
    let others = 0;
    for (const [owner, list, isOwn] of lists) {
      for (const item of await owner.all(list)) {
        if (isOwn(item)) await owner.must('DELETE', `${list}/${item.id}`);
        else others++;
      }
    }
    return others + (await api.all('/settings/model-providers')).filter((each) => !isOwnProvider(each)).length;
  }
  if ((await deleteOwn()) > 0) {
    throw new Error(
      `${url} has sessions, agents or providers of its own, which the tests would answer or change. Use an empty server.`,
    );
  }

  const model = scriptedModel();
  const executions = [];
  const tools = {};
  const server = createServer((request, response) =>
    request.url.startsWith('/mcp/') ? serveTools(request, response, executions, tools) : model.serve(request, response),
  );
  await once(server.listen(0, '127.0.0.1').unref(), 'listening');
  const local = `http://127.0.0.1:${server.address().port}`;

  await must('PUT', '/settings/model-providers', {
    manifest: { type: 'custom', name: PROVIDER, base_url: `${local}/v1`, models: MODELS },
  });
  async function addServer(name, offered) {
    tools[name] = offered;
    const manifest = { type: 'remote', name, url: `${local}/mcp/${name}`, description: 'Test tools that do nothing' };
    await must('PUT', '/settings/mcp-servers', { manifest });
  }
  for (const [name, offered] of Object.entries(TOOLS)) await addServer(name, offered);

  return {
    url,
    api,
    promptFor: (script) => model.load(script).prompt,
    addServer,
    async run(script, { agent, spec } = {}) {
      const preload = !script.some(({ calls }) => calls?.some(({ wrapped }) => wrapped));
      const mcp_servers = Object.keys(tools).map((name) => ({ name, preload }));
      const { id } = await must('POST', '/sessions', {
        agent: agent ? { name: agent } : { spec: spec ?? { model: { name: MODEL }, mcp_servers } },
      });
      const { prompt, told } = model.load(script);
      await must('POST', `/sessions/${id}/turns`, {
        input: [{ type: 'user.message', content: prompt }],
        stream: false,
      });
      return { ...api.session(id), told };
    },
    executions: () => executions,
    async close() {
      await deleteOwn();
      server.close();
      server.closeAllConnections();
    },
  };
}
