import { join } from 'node:path';
import { expect } from '@jest/globals';
import { cli, eventually, scratch } from '../support/cli.js';
import { startServe } from '../support/serve.js';

export async function makeKey(store, name, ...options) {
  const made = await cli(['keys', 'create', name, '--role', 'agent', ...options], { env: { BRIDGE_STORE: store } });
  expect(made.code).toBe(0);
  return made.stdout.trim();
}

/** A bridge that governs no TrueForge, with an `agentKey`. */
export async function startBridge(options = {}) {
  const cwd = scratch();
  const agentKey = await makeKey(join(cwd, 'bridge.db'), 'agents');
  const bridge = await startServe(undefined, { cwd, ...options });
  return Object.assign(bridge, {
    agentKey,
    connection: { BRIDGE_URL: bridge.url(), BRIDGE_AGENT_KEY: agentKey },
    /** The hold of a session that waits for a person. */
    holdIn: (session) =>
      eventually(async () => {
        const hold = (await bridge.api('/holds')).body.data.find(({ session_id }) => session_id === session);
        expect(hold).toBeDefined();
        return hold;
      }),
    async settle({ hold_id }, word, reason?) {
      expect((await bridge.api(`/holds/${hold_id}/${word}`, { json: { reason } })).status).toBe(200);
    },
    async codesIn(session) {
      const { body } = await bridge.api(`/log?session=${encodeURIComponent(session)}`);
      return body.data.map(({ code }) => code).reverse();
    },
  });
}
