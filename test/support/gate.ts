import { afterEach } from '@jest/globals';
import { startControlPlane } from '../../fixtures/control-plane.js';
import { ControlPlane } from '../../src/integrations/intutic/client.js';
import { undiciJsonClient } from '../../src/util/http/undici-client.js';

export const proposed = (input, overrides = {}) => ({
  server: 'ops',
  tool: 'shell',
  input,
  agent: null,
  harness: 'trueforge-server',
  proposedAt: 0,
  sessionId: 's1',
  ...overrides,
});

const cleanups = [];
afterEach(async () => {
  for (const cleanup of cleanups.splice(0).reverse()) await cleanup();
});

/** A stand-in control plane and a client of it, closed when the test ends. */
export async function connected(settings = {}, clientOptions = {}) {
  const server = await startControlPlane(settings);
  cleanups.push(() => server.close());
  const { url: baseUrl, apiKey, workspaceId } = server;
  const problems = [];
  const controlPlane = new ControlPlane({
    client: undiciJsonClient(),
    baseUrl,
    apiKey,
    workspaceId,
    timeoutMs: 30_000,
    ...clientOptions,
  });
  return { server, controlPlane, problems, onProblem: (problem) => problems.push(problem) };
}

/** What the stream emits until the test ends. */
export function collect(stream) {
  const values = [];
  const subscription = stream.subscribe((value) => values.push(value));
  cleanups.push(() => subscription.unsubscribe());
  return values;
}
