import { once } from 'node:events';
import { createServer } from 'node:http';
import { buffer } from 'node:stream/consumers';
import { afterAll } from '@jest/globals';
import { sendRaw } from '../live/api.js';
import { startServe } from '../support/serve.js';

const servers = [];
afterAll(() => servers.forEach((server) => server.close().closeAllConnections()));

export async function listening(handle) {
  const server = createServer(handle);
  servers.push(server);
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return { server, url: `http://127.0.0.1:${server.address().port}` };
}

/** The gateway finds every session and agent empty. The watcher gets 401, which turns it off. */
function ownRead(url, response) {
  const reply = (status, body) => response.writeHead(status, json('').headers).end(JSON.stringify(body));
  const [, id, list] = /\/(?:sessions|agents)\/([^/?]+)(\/\w+)?/.exec(url) ?? [];
  if (!id) return reply(401, { error: { message: 'Authentication required' } });
  const session = { id, agent: { type: 'inline', spec: {} }, manifest: {}, updated_at: new Date().toISOString() };
  return reply(200, { data: list ? [] : session, pagination: {} });
}

/**
 * A real `serve` in front of a server that notes what the gateway sends it. `behind.answer` writes each reply, and can
 * be replaced.
 */
export async function gatewayToStub({ env = {}, prefix = '' } = {}) {
  const behind = { received: [], answer: (response) => response.end('ok') };
  const { server, url } = await listening(async (request, response) => {
    const { method, url, headers } = request;
    if (!headers.via) return ownRead(url, response);
    const bytes = await buffer(request).catch(() => undefined);
    if (!bytes) return;
    behind.received.push({ method, url, headers, bytes, body: bytes.toString() });
    behind.answer(response, request);
  });
  const serve = await startServe(url + prefix, { env });
  const send = (method, path, options?) => sendRaw(serve.gatewayUrl, method, path, options);
  return { serve, behind, server, send };
}

export const json = (value) => ({
  headers: { 'content-type': 'application/json' },
  body: typeof value === 'string' || Buffer.isBuffer(value) ? value : JSON.stringify(value),
});
