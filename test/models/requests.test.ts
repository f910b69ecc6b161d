import { request } from 'node:http';
import { text as textOf } from 'node:stream/consumers';
import Anthropic from '@anthropic-ai/sdk';
import { GoogleGenAI } from '@google/genai';
import { afterAll, beforeAll, beforeEach, describe, expect, it } from '@jest/globals';
import OpenAI from 'openai';
import { startUpstream } from '../../fixtures/upstreams/index.js';
import { cli } from '../support/cli.js';
import { startProxy } from '../support/proxy.js';
import { APIS, GITHUB_TOKEN, KEY, post, traceIdOf } from './clients.js';
import { shown } from './secrets/support.js';

let proxy, requests;
beforeAll(async () => {
  const gone = await startUpstream();
  await gone.close();
  const other = await startUpstream();
  proxy = await startProxy({
    env: { BRIDGE_UPSTREAM_OPEN_ROUTER_URL: `${other.url}/api/v1/`, BRIDGE_UPSTREAM_GONE_URL: gone.url },
  });
  proxy.other = other;
  ({ requests } = proxy.upstream);
});
beforeEach(() => proxy.upstream.play([{ text: 'Hi.' }]));
afterAll(() => proxy.other.close());

/** Sends the path exactly as it is given, which `fetch` would not. */
const raw = (method, path, body = '', headers = {}) =>
  new Promise((resolve, reject) => {
    const options = { method, path, headers: { authorization: `Bearer ${KEY}`, ...headers } };
    request(proxy.url, options, async (reply) => resolve({ status: reply.statusCode, text: await textOf(reply) }))
      .on('error', reject)
      .end(method === 'POST' ? body : undefined);
  });

const SHAPES = {
  chat: (type) => ({ error: { type, code: type, param: null } }),
  responses: (type) => ({ error: { type, code: type, param: null } }),
  anthropic: (type) => ({ type: 'error', error: { type } }),
  gemini: (type, code) => ({ error: { type, code, status: expect.stringMatching(/^[A-Z_]+$/) } }),
};

describe.each(APIS)('a request to %s', (api) => {
  it.each([
    ['malformed JSON', '{"model":', {}, 400, 'invalid_request_error'],
    ['a list', '[]', {}, 400, 'invalid_request_error'],
    ['deep nesting', `{"a":${'['.repeat(50_000)}${']'.repeat(50_000)}}`, {}, 400, 'invalid_request_error'],
    ['an oversized body', `{"a":"${'x'.repeat(2 ** 25)}"}`, {}, 413, 'request_too_large'],
    ['an unknown compression', '{}', { 'content-encoding': 'compress' }, 415, 'invalid_request_error'],
    ['no key', '{}', { authorization: '' }, 401, 'missing_key'],
    ['an unknown virtual key', '{}', { 'x-api-key': 'vk_0123456789abcdef0123' }, 401, 'vk_required'],
  ])("with %s gets that API's own error, and a trace", async (_, body, headers, status, type) => {
    const response = await post(proxy, api, body, { headers });

    expect([response.status, requests]).toEqual([status, []]);
    expect(await response.json()).toMatchObject(SHAPES[api](type, status));
    expect(await proxy.trace(traceIdOf(response))).toMatchObject({ enforcementAction: 'KILL', code: type, status });
  });

  it('goes on byte for byte, with its own headers and none of the bridge’s', async () => {
    const body = '{ "model":"m", "seed": 12345678901234567890, "new_field": {"__proto__": [1.0]} }';
    const headers = { 'anthropic-beta': 'x', 'x-session-id': 's', 'x-intutic-harness': 'h', cookie: 'a=b' };
    await (await post(proxy, api, body, { headers })).text();

    expect(requests[0].text).toBe(body);
    expect(requests[0].headers).toMatchObject({ 'anthropic-beta': 'x', authorization: `Bearer ${KEY}` });
    expect(Object.keys(requests[0].headers).join()).not.toMatch(/session|intutic|cookie/);
  });

  it.each([null, 7, 'text', [null, 7, []], { content: {}, parts: 7 }])(
    'with %j for every field still goes on',
    async (odd) => {
      const fields = ['model', 'messages', 'input', 'contents', 'tools', 'generationConfig', 'stream_options'];
      const response = await post(proxy, api, Object.fromEntries(fields.map((field) => [field, odd])));
      expect(response.status).toBe(200);
    },
  );

  it('is not sent after a redirect, which the client does not get either', async () => {
    const location = `${proxy.other.url}/v1/chat/completions`;
    proxy.upstream.play([{ deliver: (_, response) => response.writeHead(307, { location }).end() }]);
    const response = await post(proxy, api);

    expect([response.status, proxy.other.requests]).toEqual([502, []]);
  });
});

it('refuses a body that grows past the limit with no length given', async () => {
  const body = ReadableStream.from(Array(33).fill(Buffer.alloc(2 ** 20, ' ')));
  expect((await post(proxy, 'chat', '', { body, duplex: 'half' })).status).toBe(413);
});

const SHELL = { type: 'function', function: { name: 'shell' } };
const GEMINI = '/v1beta/models/m:generateContent';

it.each(
  [
    ['POST', '/v1/completions'],
    ['POST', '/v1/batches'],
    ['POST', '/v1/threads/runs'],
    ['POST', '/v1/messages/batches'],
    ['POST', '/v1beta/interactions'],
    ['POST', '/v1beta/openai/chat/completions'],
    ['POST', '/v1beta/models/m:batchGenerateContent'],
    ['POST', '/v1beta/models/m:streamGenerateContent'],
    ['GET', GEMINI],
    ['GET', '/v1/responses/resp_1'],
    ['GET', '/v1/chat/completions'],
    ['GET', '/v1/conversations/conv_1/items'],
    ['GET', '/v1/models/../responses/resp_1'],
    ['GET', '/v1/models/%2e%2e/responses/resp_1'],
    ['GET', '/v1/models/a%2F..%2F..%2Fresponses'],
    ['POST', '/v1//chat/completions'],
    ['POST', '/v1/chat/completions/'],
    ['POST', '/upstreams/constructor/chat/completions'],
    ['POST', '/v1/chat/completions', { n: 2, tools: [SHELL] }],
    ['POST', '/v1/responses', { background: true }],
    ['POST', '/v1/responses', { tools: [{ type: 'mcp', require_approval: 'never' }] }],
    ['POST', '/v1/messages', { mcp_servers: [{ name: 'ops' }] }],
    ['POST', GEMINI, { generation_config: { candidate_count: 2 }, tools: { function_declarations: [{ name: 'a' }] } }],
  ].map(([method, path, body = {}]) => [method, path, JSON.stringify(body)]),
)('refuses %s %s %s, which it cannot govern', async (method, path, body) => {
  const { status, text } = await raw(method, path, body);
  expect([[400, 404].includes(status), JSON.parse(text).error.type, requests]).toEqual([true, 'unsupported_route', []]);
});

it('takes no host from a request', async () => {
  const { host } = new URL(proxy.other.url);
  await raw('POST', `http://${host}/v1/chat/completions`, '{}');
  await raw('POST', '/v1/chat/completions', '{}', { host, 'x-forwarded-host': host });

  expect(proxy.other.requests).toEqual([]);
  expect(requests.at(-1).headers.host).toBe(new URL(proxy.upstream.url).host);
});

it("sends each SDK's list of models, and so its key, to its own provider", async () => {
  await new OpenAI({ baseURL: `${proxy.url}/v1`, apiKey: 'a' }).models.list();
  await new Anthropic({ baseURL: proxy.url, apiKey: 'b' }).models.list();
  await new GoogleGenAI({ apiKey: 'c', httpOptions: { baseUrl: proxy.url, apiVersion: 'v1', fetch } }).models.list();

  expect(requests.map(({ url }) => url)).toEqual(['/openai/v1/models', '/anthropic/v1/models', '/google/v1/models']);
});

it('masks what is only counted or embedded', async () => {
  const body = JSON.stringify({ input: GITHUB_TOKEN });
  for (const path of ['/v1/messages/count_tokens', '/v1/embeddings', '/v1beta/models/m:countTokens']) {
    expect((await raw('POST', path, body)).status).toBe(200);
  }
  expect(requests.map(({ text }) => shown(text))).toEqual(Array(3).fill('{"input":"#"}'));
});

it('asks a chat stream for its usage, and does not show it to a client that did not', async () => {
  const response = await post(proxy, 'chat', '{"stream":true, "seed":12345678901234567890}\n', { stream: true });

  expect(await response.text()).not.toContain('usage');
  expect(requests[0].text).toBe('{"stream":true, "seed":12345678901234567890,"stream_options":{"include_usage":true}}');
  expect(await proxy.trace(traceIdOf(response))).toMatchObject({ rawInputTokens: 1200, actualCostUsd: null });
});

it('serves other providers under their names, and says which it has', async () => {
  expect((await raw('POST', '/upstreams/open-router/chat/completions?a=1', '{}')).status).toBe(200);
  expect(proxy.other.requests.splice(0)).toMatchObject([{ url: '/api/v1/chat/completions?a=1' }]);

  expect(await (await fetch(`${proxy.url}/upstreams`)).json()).toMatchObject({
    accepts: 'own_key',
    upstreams: { openai: { path: '/v1' }, 'open-router': { path: '/upstreams/open-router', api: 'openai' } },
  });
});

it('says that a provider is out of reach, and not where it is', async () => {
  const { status, text } = await raw('POST', '/upstreams/gone/chat/completions', '{}');
  expect([status, text.includes('ECONNREFUSED'), text.includes('127.0.0.1')]).toEqual([502, true, false]);
});

it('keeps no prompt and no key, in the journal or the log', async () => {
  const messages = [{ role: 'user', content: `A private matter, and ${GITHUB_TOKEN}` }];
  const response = await post(proxy, 'chat', { messages }, { headers: { 'x-session-id': GITHUB_TOKEN } });
  await proxy.trace(traceIdOf(response));

  const kept = (await proxy.cli('log', '--all', '--json')).stdout + proxy.process.stdout;
  expect(kept).toContain(traceIdOf(response));
  for (const secret of ['private matter', GITHUB_TOKEN, KEY]) expect(kept).not.toContain(secret);
});

it.each([
  [{ BRIDGE_OPENAI_URL: 'localhost:11434' }, 'BRIDGE_OPENAI_URL must be an http'],
  [{ BRIDGE_UPSTREAM_GOOGLE_URL: 'http://127.0.0.1:9' }, 'Set BRIDGE_GOOGLE_URL instead'],
])('does not start with %j', async (env, message) => {
  const { code, stderr } = await cli(['proxy', '--local'], { env: { ...proxy.upstream.env, ...env } });
  expect([code, stderr]).toEqual([1, expect.stringContaining(message)]);
});
