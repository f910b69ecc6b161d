import { once } from 'node:events';
import { createServer } from 'node:http';
import { freePort } from '../../fixtures/free-port.js';
import { afterTest } from '../api/support.js';
import { startDaemon } from '../support/daemon.js';

const rules = { 'refunds.md': '---\nreview_before: refund\napprovers: finance\napprovals: 2\n---\n' };

/** A server whose handler is set once its address is known. */
export async function listening() {
  const server = createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  afterTest(() => server.close().closeAllConnections());
  return { server, url: `http://127.0.0.1:${server.address().port}` };
}

export async function serveWithSignIn(issuer, more = {}) {
  const port = await freePort();
  const env = {
    BRIDGE_PORT: String(port),
    BRIDGE_PROXY_PORT: '0',
    BRIDGE_PUBLIC_URL: `http://127.0.0.1:${port}`,
    BRIDGE_OIDC_ISSUER: issuer,
    BRIDGE_OIDC_CLIENT_ID: 'bridge',
    BRIDGE_OIDC_APPROVE_GROUPS: 'Finance, on-call',
    BRIDGE_OIDC_READ_GROUPS: 'audit',
    ...more,
  };
  return startDaemon(undefined, { command: 'serve', rules, env });
}
