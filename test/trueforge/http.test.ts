import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { afterEach, describe, expect, it } from '@jest/globals';
import { firstValueFrom, lastValueFrom, toArray } from 'rxjs';
import { TrueForge } from '../../src/adapters/trueforge/api/client.js';
import { MAX_REPLY_BYTES } from '../../src/adapters/trueforge/api/http.js';
import { eventually, scratch } from '../support/cli.js';

const KEY = 'tf-key-1234';
const servers = [];
const stop = (server) => new Promise((resolve) => server.close(resolve).closeAllConnections());
afterEach(() => Promise.all(servers.splice(0).map(stop)));

async function serving(reply, connection = {}) {
  const requests = [];
  const server = createServer(async (request, response) => {
    const { method, url, headers } = request;
    const seen = { method, url, authorization: headers.authorization, body: await text(request), closed: false };
    response.on('close', () => (seen.closed = true));
    requests.push(seen);
    reply(response, seen);
  });
  servers.push(server);
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const baseUrl = `http://127.0.0.1:${server.address().port}`;
  return { server, requests, trueforge: new TrueForge({ baseUrl, apiKey: KEY, ...connection }) };
}

const replying = (status, body, headers) => (response) =>
  response.writeHead(status, headers).end(typeof body === 'string' ? body : JSON.stringify(body));
const refusing = (status, message, headers) => replying(status, { error: { message } }, headers);
const noItems = replying(200, { data: [] });
const streaming = (frames) => (response) =>
  response.writeHead(200, { 'content-type': 'text/event-stream' }).write(frames);
const errorOf = (promise) =>
  promise.then(
    () => 'no error',
    (error) => error,
  );

it('sends its key, and keeps ids and tokens from changing the path', async () => {
  const { trueforge, requests } = await serving(replying(200, { data: [], pagination: { next_page_token: '' } }));
  expect(await trueforge.events('a/b?c', { limit: 5, pageToken: 'x&y' })).toEqual({ items: [] });
  expect(requests).toMatchObject([
    { url: '/api/v1/sessions/a%2Fb%3Fc/events?limit=5&page_token=x%26y', authorization: `Bearer ${KEY}` },
  ]);
});

it.each([
  ['its own error', refusing(404, 'No such session'), /404: No such session/, { status: 404, fromTrueForge: true }],
  ['a proxy’s error', replying(404, '<html>'), /answered 404$/, { status: 404, fromTrueForge: false }],
  ['an error that echoes the key', refusing(500, `Bad ${KEY}`), /500: Bad \[key\]$/, { status: 500 }],
  ['a rejected key', refusing(401, KEY), /TrueForge rejected the key/, { status: 401 }],
  ['a rate limit', refusing(429, 'Slow', { 'retry-after': '2' }), /429/, { retryAfterMs: 2000 }],
  ['an endless rate limit', refusing(429, 'Slow', { 'retry-after': '86400' }), /429/, { retryAfterMs: 60_000 }],
  ['a redirect', replying(307, '', { location: '/elsewhere' }), /307/, { status: 307 }],
  ['a cut connection', (response) => response.destroy(), /did not answer/, { neverSent: false }],
])('reports %s, and repeats neither a read nor an answer', async (_name, reply, message, failure) => {
  const { trueforge, requests } = await serving(reply);
  for (const sending of [() => trueforge.sessions(), () => trueforge.answerWithTurn('s1', 't1', [])]) {
    const error = await errorOf(sending());
    expect([error.message, error.failure]).toMatchObject([expect.stringMatching(message), failure]);
    expect(error.message).not.toContain(KEY);
  }
  expect(requests.map(({ method }) => method)).toEqual(['GET', 'POST']);
});

it.each([
  ['a web page', replying(200, '<html>'), /TRUEFORGE_BASE_URL .* other than JSON/],
  ['another shape', replying(200, { data: [{ id: 1 }] }), /list of sessions has an unknown shape \(data\.0\.id/],
  ['half a reply', (response) => response.write('{"data":', () => response.destroy()), /did not answer.*aborted/],
  ['too much', (response) => response.end(Buffer.alloc(MAX_REPLY_BYTES + 1, ' ')), /over 64 MiB/],
])('says so when a read gives %s', async (_name, reply, message) => {
  const { trueforge } = await serving(reply);
  await expect(trueforge.sessions()).rejects.toThrow(message);
});

it('knows that nothing was sent to a closed port', async () => {
  const { trueforge, server } = await serving(noItems);
  await stop(server);
  expect((await errorOf(trueforge.answerInTurn('s1', 't1', []))).failure).toEqual({ neverSent: true });
});

it('repeats a rejected request only when the key file holds a new key', async () => {
  const apiKeyFile = join(scratch({ key: KEY }), 'key');
  const reply = (response, { authorization }) =>
    (authorization === 'Bearer fresh' ? noItems : refusing(401, 'No'))(response);
  const { trueforge, requests } = await serving(reply, { apiKeyFile });
  await expect(trueforge.sessions()).rejects.toThrow('rejected the key');
  writeFileSync(apiKeyFile, 'fresh\n');
  await trueforge.sessions();
  await trueforge.sessions();
  expect(requests.map(({ authorization }) => authorization.slice(7))).toEqual([KEY, KEY, 'fresh', 'fresh']);
});

it('learns which page sizes are refused', async () => {
  const reply = (response, { url }) => (url.includes('limit=50') ? refusing(400, 'Too many') : noItems)(response);
  const { trueforge, requests } = await serving(reply);
  for (const limit of [50, 60, 8]) await trueforge.events('s1', { limit });
  expect(requests.map(({ url }) => url.split('?')[1])).toEqual(['limit=50', undefined, undefined, 'limit=8']);
});

describe('a stream', () => {
  const FRAMES = 'data: {"type":"turn.created"}\n\ndata: {broken\n\ndata: null\n\ndata: {"type":"turn.done"}\n\n';
  const frames = [{ type: 'turn.created' }, {}, {}, { type: 'turn.done' }];
  const all = (stream) => lastValueFrom(stream.pipe(toArray()));

  it.each([
    ['ends', (response) => (streaming(FRAMES)(response), response.end()), frames],
    ['is refused', refusing(412, 'Gone'), []],
    ['is a web page', replying(200, '<html>'), []],
    ['is cut', (response) => response.destroy(), []],
  ])('completes when it %s', async (_name, reply, expected) => {
    const { trueforge } = await serving(reply);
    expect(await all(trueforge.subscribe('s1', 't1'))).toEqual(expected);
  });

  it('is closed on unsubscribe', async () => {
    const { trueforge, requests } = await serving(streaming(FRAMES));
    await firstValueFrom(trueforge.subscribe('s1', 't1'));
    await eventually(() => expect(requests).toMatchObject([{ closed: true }]));
  });

  it('that answers a pause names its parent, and is closed at the turn’s end', async () => {
    const { trueforge, requests } = await serving(streaming(FRAMES));
    const streamed = await all(await trueforge.answerWithTurn('s1', 't1', []));
    expect(streamed.map(({ event }) => event)).toEqual(frames);
    expect(JSON.parse(requests[0].body)).toEqual({ previous_turn_id: 't1', stream: true, input: [] });
    await eventually(() => expect(requests[0].closed).toBe(true));
  });
});
