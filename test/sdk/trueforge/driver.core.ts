// Runs on a built `@truefoundry/trueforge-core`, whose folder is SUITE_TARGET. That library needs Node 22.
import { once } from 'node:events';
import { createServer } from 'node:http';
import { join, resolve } from 'node:path';
import { beforeAll, expect, it, jest } from '@jest/globals';
import { scriptedModel } from '../../live/scripted-model.js';
import { OPS, serveTools, WAREHOUSE } from '../../live/tools.js';
import { compile } from '../snippets.js';
import { afterTest, link, project } from '../support.js';
import { driverCases } from './driver-cases.js';

const CORE = resolve(process.env.SUITE_TARGET);
const { AgentSpecSchema, InMemorySessionStore, Sessions, TurnResourceResolver } = await import(
  join(CORE, 'dist/agent-session/index.mjs')
);
const { VercelAILLM } = await import(join(CORE, 'dist/core/index.mjs'));

const logger = new Proxy({}, { get: (_, name) => () => (name === 'child' ? logger : undefined) });

async function realSession(script) {
  const model = scriptedModel();
  const executions = [];
  const server = createServer((request, response) =>
    request.url.startsWith('/mcp/') ? serveTools(request, response, executions) : model.serve(request, response),
  );
  await once(server.listen(0, '127.0.0.1'), 'listening');
  afterTest(() => server.close().closeAllConnections());
  const local = `http://127.0.0.1:${server.address().port}`;

  const preload = !script.some(({ calls }) => calls?.some(({ wrapped }) => wrapped));
  const mcp_servers = [OPS, WAREHOUSE].map((name) => ({ name, preload }));
  const spec = AgentSpecSchema.parse({ model: { name: 'test/scripted' }, mcp_servers });
  const session = await new Sessions({ sessionStore: new InMemorySessionStore() }).create({
    tenant_id: 'tests',
    session_id: 's1',
    created_by: 'tests',
    agent: { type: 'inline', spec },
  });

  let signedIn = !script.some(({ signIn }) => signIn);
  const headersOf = (name) => async () =>
    signedIn ? { headers: {} } : { authRequired: { servers: [{ id: name, name, auth_url: `${local}/sign-in` }] } };
  const providerConfig = {
    provider: { type: 'custom', name: 'test' },
    model: { id: 'scripted', name: 'scripted' },
    name: 'test/scripted',
    baseUrl: `${local}/v1`,
    apiKey: 'unused',
    headers: {},
  };
  const resolver = () =>
    new TurnResourceResolver({
      llm: async () => ({ modelClient: new VercelAILLM({ providerConfig, logger }), defaultModelParams: {} }),
      mcp: async (name) => ({ url: `${local}/mcp/${name}`, headers: headersOf(name) }),
      mcpRequestTimeoutMs: 30_000,
      mcpConnectTimeoutMs: 30_000,
      logger,
    });
  const { prompt: input, told } = model.load(script);
  return { session, resolver, input, told, executions: () => executions, signIn: () => (signedIn = true) };
}

// The model client prints each failure that a case scripts.
beforeAll(() => void jest.spyOn(console, 'error').mockImplementation(() => undefined));

driverCases(realSession);

it("fits the library's own types", async () => {
  const folder = project({
    'host.ts': `
      import type { SessionHandle, TurnInputItem, TurnResourceResolver, TurnState } from '@truefoundry/trueforge-core/agent-session';
      import { intuticApprovalResponder, resumeTurn, runTurn } from 'trueforge-bridge/trueforge';
      declare const session: SessionHandle;
      declare const resolver: () => TurnResourceResolver;

      export const items: TurnInputItem[] = await intuticApprovalResponder()([]);
      const { state, turnId } = await runTurn({
        session,
        resolver,
        input: 'Go.',
        onEvent: (event) => event.type === 'model.message.delta' && event.content,
      });
      export const states: TurnState[] = [state, (await resumeTurn({ session, resolver, turnId })).state];
      await runTurn({ session, resolver: () => 'not a resolver', input: 'Go.' });`,
  });
  link(folder, '@truefoundry/trueforge-core', CORE);
  // The condition finds the sources of a checkout that was built with no declarations. Its own errors are not ours.
  const errors = await compile(folder, 'Bundler', { customConditions: ['trueforge-dev'], noEmit: true, rootDir: '/' });
  expect(errors.filter((line) => line.startsWith('host.ts'))).toEqual([
    expect.stringMatching(/^host\.ts\(15,.*'string'/),
  ]);
}, 300_000);
