import { once } from 'node:events';
import { request } from 'node:http';
import Anthropic from '@anthropic-ai/sdk';
import { GoogleGenAI } from '@google/genai';
import { afterAll, beforeAll, beforeEach, describe, expect, it } from '@jest/globals';
import OpenAI, { AzureOpenAI } from 'openai';
import { startUpstream } from '../../fixtures/upstreams/index.js';
import { startProxy } from '../support/proxy.js';
import { BLOCKED, post, shell, traceIdOf } from './clients.js';

const HELD = 'the-held-key';
const messages = [{ role: 'user', content: 'Tidy up.' }];
let proxy, upstream, apiKey, headers;
beforeAll(async () => {
  upstream = await startUpstream();
  const urls = { AZURE: '', AZURE_V1: '/openai/v1', SECOND: '/second', ROUTER: '/api/v1' };
  const env = Object.entries(urls).flatMap(([name, path]) => [
    [`BRIDGE_UPSTREAM_${name}_URL`, upstream.url + path],
    [`BRIDGE_UPSTREAM_${name}_API_KEY`, HELD],
  ]);
  proxy = await startProxy({ upstream, env: { ...Object.fromEntries(env), BRIDGE_OPENAI_API_KEY: HELD } });
  [apiKey] = /vk_[\w-]+/.exec((await proxy.cli('keys', 'create', 'agent', '--role', 'proxy')).stdout);
  headers = { authorization: `Bearer ${apiKey}` };
});
beforeEach(() => upstream.play([{ calls: [shell('rm -rf /')] }]));
afterAll(() => upstream.close());

it.each([
  [{ 'x-claude-code-session-id': 'claude' }, 'claude'],
  [{ 'session-id': 'codex' }, 'codex'],
  [{ session_id: 'older' }, 'older'],
  [{ 'x-session-id': 'own', 'session-id': 'codex' }, 'own'],
])('takes the session from %j', async (sent, session_id) => {
  const id = traceIdOf(await post(proxy, 'responses', {}, { headers: { ...headers, ...sent } }));

  expect(await proxy.trace(id)).toMatchObject({ session_id });
  expect((await proxy.verdicts(id))[0]).toMatchObject({ session_id });
});

it('answers a WebSocket with the status that makes Codex use HTTP', async () => {
  const upgrade = { ...headers, connection: 'Upgrade', upgrade: 'websocket' };
  const [reply] = await once(request(`${proxy.url}/v1/responses`, { headers: upgrade }).end(), 'response');
  expect([reply.resume().statusCode, upstream.requests]).toEqual([426, []]);
});

it.each([
  ['second', '/second/v1/messages'],
  ['router', '/api/v1/messages'],
])("governs Anthropic's API at the upstream %s", async (name, url) => {
  const client = new Anthropic({ baseURL: `${proxy.url}/upstreams/${name}`, apiKey });
  const { content } = await client.messages.create({ model: 'm', max_tokens: 9, messages });

  expect(content).toMatchObject([{ text: expect.stringContaining(BLOCKED) }]);
  expect(upstream.requests[0]).toMatchObject({ url, headers: { 'x-api-key': HELD } });
});

it("governs Gemini's API at another upstream", async () => {
  const client = new GoogleGenAI({ apiKey, httpOptions: { baseUrl: `${proxy.url}/upstreams/second`, fetch } });

  expect((await client.models.generateContent({ model: 'm', contents: 'Tidy up.' })).text).toContain(BLOCKED);
  expect(upstream.requests[0].url).toBe('/second/v1beta/models/m:generateContent');
  expect(upstream.requests[0].headers['x-goog-api-key']).toBe(HELD);
});

describe('Azure', () => {
  it.each(['', '/upstreams/azure', '/upstreams/azure-v1'])('is governed with the endpoint "%s"', async (path) => {
    const client = new AzureOpenAI({ endpoint: proxy.url + path, apiKey, apiVersion: '2024-10-21', deployment: 'eu' });
    const { data, response } = await client.chat.completions.create({ model: '', messages }).withResponse();
    expect(data.choices[0].message.content).toContain(BLOCKED);
    expect((await client.responses.create({ model: 'eu', input: 'Tidy up.' })).output_text).toContain(BLOCKED);

    expect([...new Set(upstream.requests.map(({ url }) => url))]).toEqual([
      '/openai/deployments/eu/chat/completions?api-version=2024-10-21',
      '/openai/responses?api-version=2024-10-21',
    ]);
    for (const sent of upstream.requests) {
      expect([sent.headers['api-key'], sent.headers.authorization]).toEqual([HELD, undefined]);
    }
    expect(await proxy.trace(traceIdOf(response))).toMatchObject({ requestedModel: 'eu' });
  });

  it('is not assumed of a client that only uses its header', async () => {
    await post(proxy, 'chat', {}, { headers: { 'api-key': apiKey } });
    expect(upstream.requests[0].headers.authorization).toBe(`Bearer ${HELD}`);
  });

  it('is governed on its v1 paths', async () => {
    const client = new OpenAI({ baseURL: `${proxy.url}/openai/v1`, apiKey });
    expect((await client.responses.create({ model: 'eu', input: 'Tidy up.' })).output_text).toContain(BLOCKED);
    expect(upstream.requests[0].url).toBe('/openai/v1/responses');
  });

  it.each(['/openai/batches', '/openai/deployments/eu/completions'])('is not sent %s', async (path) => {
    const response = await fetch(proxy.url + path, { method: 'POST', headers, body: '{}' });
    expect([response.status, upstream.requests]).toEqual([400, []]);
  });
});

describe('a server that rejects stream_options', () => {
  const error = (status, message) => ({
    deliver: (_, response) => response.writeHead(status).end(JSON.stringify({ error: { message } })),
  });
  const stream = (model) => post(proxy, 'chat', { model, stream: true }, { headers });
  const asked = () => upstream.requests.map(({ body }) => 'stream_options' in body);

  it.each([400, 422])('with %d is asked again without, and then only without', async (status) => {
    upstream.play(({ body }) => (body.stream_options ? error(status, 'Extra: stream_options') : { text: 'Hi' }));
    for (let times = 0; times < 2; times++) expect(await (await stream(`strict-${status}`)).text()).toContain('[DONE]');
    expect(asked()).toEqual([true, false, false]);
  });

  it('is not what an error that quotes the request shows', async () => {
    upstream.play(({ text }) => error(400, `Bad request: ${text}`));
    for (let times = 0; times < 2; times++) expect((await stream('quoting')).status).toBe(400);
    expect(asked()).toEqual([true, false, true, false]);
  });

  it('is not what any other error shows, which the client gets whole', async () => {
    upstream.play([error(400, 'No messages.')]);
    expect([await (await stream('other')).json(), asked()]).toEqual([{ error: { message: 'No messages.' } }, [true]]);
  });
});
