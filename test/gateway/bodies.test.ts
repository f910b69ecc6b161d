import { once } from 'node:events';
import { request as httpRequest } from 'node:http';
import { gzipSync } from 'node:zlib';
import { expect, it } from '@jest/globals';
import { eventually } from '../support/cli.js';
import { gatewayToStub, json } from './support.js';

const SESSION = '/api/v1/sessions/s1';
const SESSIONS = '/api/v1/sessions';

const withHeaders = (headers, body = '{}') => ({ headers: { ...json('').headers, ...headers }, body });
const ofSize = (bytes) => `{"a":"${'x'.repeat(bytes - 8)}"}`;

it('forwards the body that it parsed, with every number exact', async () => {
  const { send, behind } = await gatewayToStub();
  for (const [sent, forwarded = sent] of [
    ['\uFEFF { "\\u0073tream": true, "stream": false }', '{"stream":false}'],
    ['{"a":1,"a":null,"id":12345678901234567890}', '{"a":null,"id":12345678901234567890}'],
    ['{"n":[0.1234567890123456789,9007199254740993,-1e400,1e-400,0.5,7]}'],
    ['{"n":1E400}'],
    ['{"__proto__":{"stream":false},"toJSON":1,"isLosslessNumber":true,"n":12345678901234567890}'],
    ['{"text":"é😀\\ud800"}'],
  ]) {
    await send('POST', SESSIONS, withHeaders({ 'content-type': 'Application/vnd.api+JSON; charset="UTF-8"' }, sent));
    expect(behind.received.splice(0)).toMatchObject([
      { body: forwarded, headers: { 'content-type': 'application/json' } },
    ]);
  }
});

it("refuses a body that it cannot read, in TrueForge's error shape", async () => {
  const { send, behind } = await gatewayToStub({ env: { BRIDGE_GATEWAY_MAX_BODY_BYTES: '100000' } });
  for (const [request, status, words] of [
    [json('{"input":'), 400, 'not valid JSON'],
    [json(''), 400, 'not valid JSON'],
    [json(Buffer.from('{"a":"\xff"}', 'latin1')), 400, 'UTF-8'],
    [json('[]'), 400, 'JSON object'],
    [json('null'), 400, 'JSON object'],
    [json(`{"a":${'['.repeat(40_000)}${']'.repeat(40_000)}}`), 400, 'levels'],
    [{}, 415, 'application/json'],
    [withHeaders({ 'content-type': 'text/plain' }), 415, 'application/json'],
    [withHeaders({ 'content-type': 'application/json; charset=utf-16' }), 415, 'UTF-8'],
    [withHeaders({ 'content-encoding': 'gzip' }, gzipSync('{}')), 415, 'uncompressed'],
    [json(ofSize(100_001)), 413, '100000 bytes'],
    [withHeaders({ 'transfer-encoding': 'chunked' }, ofSize(5_000_000)), 413, '100000 bytes'],
  ]) {
    expect(await send('POST', SESSIONS, request)).toMatchObject({
      status,
      error: { message: expect.stringContaining(words) },
    });
  }
  await send('POST', SESSIONS, json(ofSize(100_000)));
  expect(behind.received.map(({ body }) => body.length)).toEqual([100_000]);
});

it('lets a cancel come with no body, and forwards none with a read or a deletion', async () => {
  const { send, behind } = await gatewayToStub();
  await send('POST', `${SESSION}/cancel`);
  await send('GET', SESSIONS, withHeaders({ 'content-length': '2' }));
  await send('DELETE', SESSION, withHeaders({ 'content-length': '2' }));
  expect(behind.received.map(({ body }) => body)).toEqual(['{}', '', '']);
});

it('holds only a few large bodies at once, and still takes small ones', async () => {
  const { serve, send } = await gatewayToStub({ env: { BRIDGE_GATEWAY_MAX_BODY_BYTES: '200000' } });
  const large = () => send('POST', SESSIONS, json(ofSize(100_000)));
  const stalled = Array.from({ length: 4 }, () => {
    const request = httpRequest(serve.gatewayUrl + SESSIONS, { method: 'POST', headers: json('').headers });
    request.on('error', () => undefined).write(' '.repeat(190_000));
    return request;
  });
  await Promise.all(stalled.map((request) => once(request, 'drain')));
  await send('GET', '/');
  await eventually(async () => expect((await large()).status).toBe(429));
  expect((await send('POST', SESSIONS, json(ofSize(50_000)))).status).toBe(200);
  for (const request of stalled) request.destroy();
  await eventually(async () => expect((await large()).status).toBe(200));
});
