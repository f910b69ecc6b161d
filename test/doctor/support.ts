import { once } from 'node:events';
import { createServer } from 'node:http';
import { afterEach } from '@jest/globals';
import { Admin } from '../../src/tools/doctor/admin.js';
import { apply } from '../../src/tools/doctor/apply.js';
import { audit } from '../../src/tools/doctor/audit.js';
import { plan } from '../../src/tools/doctor/plan.js';
import { surveyor } from '../../src/tools/doctor/survey.js';

export const model = { name: 'simulated/scripted' };
export const MODELS = [{ model_id: 'scripted', name: 'scripted', properties: {} }];
export const GATED = { model, mcp_servers: [{ name: 'ops', require_approval_for_tools: ['@all'] }] };
export const UNGATED = { model, mcp_servers: [{ name: 'ops', preload: true, require_approval_for_tools: [] }] };
export const VIRTUAL_KEY = 'vk_made_up_for_this_test';

export const lookAt = ({ url }, options = {}) =>
  surveyor(new Admin({ baseUrl: url }), { trueforgeUrl: url, recentSessions: 100, ...options });

export async function audited(simulator, options?) {
  const coverage = audit(await lookAt(simulator, options)());
  return { ...coverage, faults: coverage.gaps.filter(({ severity }) => severity !== 'note') };
}

/** Gives each change with its outcome. `meanwhile` runs between the plan and its writes. */
export async function fixed(simulator, { meanwhile, ...options } = {}) {
  const survey = await lookAt(simulator, options)();
  const changes = plan(survey, options.virtualKey);
  meanwhile?.();
  const admin = new Admin({ baseUrl: simulator.url });
  const results = [];
  for (const change of changes) results.push({ ...change, ...(await apply(admin, change, survey, options)) });
  return results;
}

export const writes = (simulator) => simulator.requests.filter(({ route }) => !route?.startsWith('GET'));

const servers = [];
afterEach(() => servers.splice(0).forEach((server) => server.close().closeAllConnections()));

/** Only describes itself, as the proxy does. The addresses are compared, and never called. */
export async function describedProxy({ virtualKeys = false, has_key = virtualKeys, named = {} } = {}) {
  const server = createServer(({ headers }, response) => {
    const isKnown = headers.authorization === `Bearer ${VIRTUAL_KEY}`;
    const accepts = !virtualKeys ? 'own_key' : isKnown ? 'virtual_key' : 'nothing';
    const upstream = (api, path, url) => ({ api, path, has_key, url: accepts === 'nothing' ? undefined : url });
    const upstreams = {
      openai: upstream('openai', '/v1', 'https://api.openai.com/v1'),
      anthropic: upstream('anthropic', '', 'https://api.anthropic.com'),
      google: upstream('google', '', 'https://generativelanguage.googleapis.com'),
    };
    for (const [name, url] of Object.entries(named)) upstreams[name] = upstream('openai', `/upstreams/${name}`, url);
    response.end(JSON.stringify({ accepts, upstreams }));
  });
  servers.push(server);
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return `http://127.0.0.1:${server.address().port}`;
}

export const provide = ({ setup }, type, base_url, more = {}) =>
  setup.saveProvider({ type, base_url, auth: { api_key: `key-of-${type}-0001` }, models: MODELS, ...more });
