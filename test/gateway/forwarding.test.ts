import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { request as httpRequest } from 'node:http';
import { gzipSync } from 'node:zlib';
import { expect, it } from '@jest/globals';
import { freePort } from '../../fixtures/free-port.js';
import { MESSAGE, sendRaw } from '../live/api.js';
import { eventually } from '../support/cli.js';
import { startServe } from '../support/serve.js';
import { gatewayToStub, json } from './support.js';

const TURNS = '/api/v1/sessions/s1/turns';
const SESSIONS = '/api/v1/sessions';
const FEED = '/api/v1/feed';

const open = async (url) => (await once(httpRequest(url).end(), 'response'))[0];

it('passes a sign-in redirect and its cookies unchanged, and keeps the headers of each hop to that hop', async () => {
  const { send, behind, serve } = await gatewayToStub({ prefix: '/forge' });
  const cookies = ['id_token=abc; HttpOnly; SameSite=Lax', 'state=; Expires=Thu, 01 Jan 1970 00:00:00 GMT'];
  const location = 'https://idp.invalid/auth?redirect_uri=a%2Fb';
  behind.answer = (response) =>
    response.writeHead(302, { location, 'set-cookie': cookies, connection: 'x-hop', 'x-hop': '1' }).end();
  const credentials = { cookie: 'id_token=made-up-cookie', authorization: 'Bearer made-up-token' };
  const ownHop = { connection: 'X-Mine', 'x-mine': '1', te: 'trailers', 'x-http-method-override': 'POST' };

  const reply = await send('GET', '/api/v1/auth/login?return_to=%2Fa+b', { headers: { ...credentials, ...ownHop } });
  expect(reply).toMatchObject({ status: 302, headers: { location, 'set-cookie': cookies } });
  expect(reply.headers['x-hop']).toBeUndefined();
  const [{ url, headers }] = behind.received;
  expect(url).toBe('/forge/api/v1/auth/login?return_to=%2Fa+b');
  expect(headers).toEqual({
    ...credentials,
    host: expect.any(String),
    via: expect.any(String),
    connection: 'keep-alive',
  });
  await serve.stop();
  expect(serve.process.stdout).not.toContain('made-up');
});

it('passes uploads, compressed downloads and replies with no body byte for byte', async () => {
  const { send, behind } = await gatewayToStub({ env: { BRIDGE_GATEWAY_MAX_BODY_BYTES: '1000' } });
  const file = randomBytes(3 * 2 ** 20);
  const packed = gzipSync(file);
  const headers = { 'content-encoding': 'gzip', 'content-disposition': 'attachment; filename="caf\xe9.bin"' };
  behind.answer = (response) => response.writeHead(200, headers).end(packed);

  for (const framing of [{}, { 'transfer-encoding': 'chunked' }]) {
    const reply = await send('PUT', '/api/v1/settings/skills', { headers: framing, body: file });
    expect(behind.received.at(-1).bytes.equals(file)).toBe(true);
    expect([reply.bytes.equals(packed), reply.headers]).toMatchObject([true, headers]);
  }

  behind.answer = (response) => response.writeHead(200, { 'content-length': 1234 }).end();
  expect(await send('HEAD', '/assets/app.js')).toMatchObject({ status: 200, headers: { 'content-length': '1234' } });
  behind.answer = (response) => response.writeHead(304, { etag: '"1"' }).end();
  expect(await send('GET', '/')).toMatchObject({ status: 304, headers: { etag: '"1"' } });
});

it('passes each event as it comes, and closes its own stream when the client leaves', async () => {
  const { serve, behind } = await gatewayToStub();
  let source;
  behind.answer = (response) =>
    (source = response.writeHead(200, { 'content-type': 'text/event-stream' })).flushHeaders();
  const stream = (await open(serve.gatewayUrl + FEED)).setEncoding('utf8');
  for (const frame of ['data: 1\n\n', 'data: 2\n\n']) {
    source.write(frame);
    expect(await once(stream, 'data')).toEqual([frame]);
  }
  expect(await (await serve.get('/metrics')).text()).toMatch(/gateway_open_requests 1$/m);
  stream.destroy();
  await once(source, 'close');
  await eventually(async () => expect(await (await serve.get('/metrics')).text()).toMatch(/gateway_open_requests 0$/m));
});

it('forgets a request whose client leaves before the reply, or in the middle of an upload', async () => {
  const { serve, behind, server } = await gatewayToStub();
  const waiting = [];
  behind.answer = (response) => waiting.push(response);
  const openRequests = async () => /gateway_open_requests (\d+)$/m.exec(await (await serve.get('/metrics')).text())[1];
  const start = (method, path) =>
    httpRequest(serve.gatewayUrl + path, { method, headers: json('').headers }).on('error', () => undefined);
  const upload = start('PUT', '/api/v1/settings/skills');
  upload.write('{');
  await once(server, 'request');
  const clients = [upload, start('GET', FEED).end(), start('POST', SESSIONS).end('{}')];
  await eventually(() => expect(waiting).toHaveLength(2));
  for (const client of clients) client.destroy();

  // The write is seen through to its reply.
  await eventually(async () => expect(await openRequests()).toBe('1'));
  for (const response of waiting) response.write('data: 1\n\n');
  await eventually(async () =>
    expect([await openRequests(), waiting.every(({ closed }) => closed)]).toEqual(['0', true]),
  );
  expect(serve.logs('problem')).toEqual([]);
});

it('cuts the client off when a stream breaks, so that it does not look finished', async () => {
  const { send, behind } = await gatewayToStub();
  behind.answer = (response) => response.write('data: 1\n\n', () => response.destroy());
  await expect(send('GET', FEED)).rejects.toMatchObject({ code: 'ECONNRESET' });
});

it('reads a download no faster than the client does', async () => {
  const { serve, behind, send } = await gatewayToStub();
  const chunk = Buffer.alloc(2 ** 20);
  const CHUNKS = 200;
  let sent = 0;
  behind.answer = async (response, { url }) => {
    for (let count = 0; count < CHUNKS; count++) {
      if (url === '/slow') sent++;
      if (!response.write(chunk)) await once(response, 'drain');
    }
    response.end();
  };
  const slow = await open(`${serve.gatewayUrl}/slow`);
  // A second download of the same size shows that the gateway has had the time to read all of the first.
  expect((await send('GET', '/fast')).bytes).toHaveLength(CHUNKS * chunk.length);
  expect(sent).toBeLessThan(CHUNKS / 4);
  await once(slow.resume(), 'end');
  expect(sent).toBe(CHUNKS);
});

it('invites no retry of a turn that may have started', async () => {
  const { send, behind } = await gatewayToStub();
  const failWith = (status) => (response) => response.writeHead(status).end('{"error":{"message":"No room"}}');
  const statuses = async () => [
    (await send('POST', TURNS, json({ input: [MESSAGE] }))).status,
    (await send('POST', `${TURNS}/t1/events`, json({ events: [{ type: 'user.mcp_auth_continue' }] }))).status,
    (await send('GET', TURNS)).status,
  ];
  behind.answer = (response) => response.destroy();
  expect(await statuses()).toEqual([424, 424, 502]);
  for (const [status, told] of [
    [408, 424],
    [429, 429],
    [422, 422],
    [500, 424],
    [503, 424],
  ]) {
    behind.answer = failWith(status);
    expect(await statuses()).toEqual([told, told, status]);
  }
  expect((await send('POST', TURNS, json({ input: [MESSAGE] }))).error.message).toMatch(
    /503 \(No room\).*may have taken effect/,
  );
  expect(behind.received).toHaveLength(19);
});

it('answers 502, which is safe to retry, when TrueForge cannot be reached at all', async () => {
  const { send, server } = await gatewayToStub();
  server.close().closeAllConnections();
  const refused = { status: 502, error: { message: 'The gateway cannot reach TrueForge (ECONNREFUSED).' } };
  expect((await send('POST', TURNS, json({}))).status).toBe(502);
  expect(await send('PUT', '/api/v1/settings/skills', json({}))).toMatchObject(refused);
});

it('refuses a WebSocket, and ignores an offer of h2c', async () => {
  const { send, behind } = await gatewayToStub();
  const reply = await send('GET', '/socket', { headers: { connection: 'Upgrade', upgrade: 'websocket' } });
  expect(reply).toMatchObject({ status: 403, error: { message: expect.stringContaining('WebSocket') } });
  const { headers, body } = json({ stream: false });
  await send('POST', SESSIONS, { headers: { ...headers, connection: 'Upgrade', upgrade: 'h2c' }, body });
  expect(behind.received).toMatchObject([{ url: SESSIONS, body }]);
  expect(behind.received[0].headers.upgrade).toBeUndefined();
});

it('names the cause when TRUEFORGE_BASE_URL is the gateway itself', async () => {
  const port = await freePort();
  const serve = await startServe(`http://127.0.0.1:${port}`, { env: { BRIDGE_GATEWAY_PORT: `${port}` }, ready: false });
  expect((await sendRaw(serve.gatewayUrl, 'GET', '/')).status).toBe(508);
  await eventually(async () =>
    expect(await (await serve.get('/readyz')).text()).toContain('leads back to the gateway'),
  );
});

it('lets an open answer finish when it is told to stop', async () => {
  const { serve, behind, send } = await gatewayToStub();
  const source = new Promise((resolve) => (behind.answer = resolve));
  const reply = send('GET', FEED);
  (await source).write('begun');
  const exited = serve.stop();
  await eventually(() => expect(serve.logs('stopping')).toHaveLength(1));
  (await source).end(' and ended');
  expect([String((await reply).bytes), await exited]).toEqual(['begun and ended', 0]);
});
