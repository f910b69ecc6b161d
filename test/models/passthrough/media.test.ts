import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { request } from 'node:http';
import { afterAll, beforeAll, beforeEach, expect, it } from '@jest/globals';
import { startStorage } from '../../../fixtures/upstreams/storage.js';
import { eventually } from '../../support/cli.js';
import { GITHUB_TOKEN, traceIdOf } from '../clients.js';
import { clientsOf, fileOf, HELD, newKey, startKeyedProxy } from './support.js';

const SOUND = Buffer.concat([Buffer.alloc(4), randomBytes(959_996)]);
const PICTURE = randomBytes(2 ** 20).toString('base64');
const usage = { input_tokens: 1000, input_tokens_details: { image_tokens: 0 }, output_tokens: 1000 };
const prompt = `Draw ${GITHUB_TOKEN}`;
const masked = expect.stringMatching(/^Draw (?!ghp_)./);

let storage, proxy, openai, google, apiKey;
beforeAll(async () => {
  storage = await startStorage();
  proxy = await startKeyedProxy(storage);
  await proxy.cli('budgets', 'set', '--daily', '100');
  await proxy.cli('prices', 'set', 'imagen', '--request', '0.04');
  await proxy.cli('prices', 'set', 'veo', '--request', '3');
  ({ openai, google, apiKey } = clientsOf(proxy, await newKey(proxy, 'ann')));
});
beforeEach(() => void (storage.requests.length = 0));
afterAll(() => storage.close());

const traceOf = (response) => proxy.trace(traceIdOf(response));

it('masks the prompt of a picture, and books its tokens', async () => {
  storage.other = () => ({ usage, data: [{ b64_json: PICTURE }] });
  const { data, response } = await openai.images.generate({ model: 'gpt-image-1', prompt }).withResponse();

  expect([data.data[0].b64_json === PICTURE, storage.requests[0].fields.prompt]).toEqual([true, masked]);
  expect(await traceOf(response)).toMatchObject({ api: 'images', actualCostUsd: 0.045, enforcementAction: 'HIJACK' });
});

it('streams an edit as it comes, with its picture and name whole', async () => {
  const event = (fields) => `data: ${JSON.stringify(fields)}\n\n`;
  let finish;
  storage.other = (_, response) => {
    response.writeHead(200, { 'content-type': 'text/event-stream' }).write(event({ type: 'partial' }));
    finish = () => response.end(event({ type: 'completed', b64_json: PICTURE, usage }));
  };
  const image = fileOf(SOUND, 'été; 1.png');
  const { data, response } = await openai.images
    .edit({ image, model: 'gpt-image-1', prompt, stream: true })
    .withResponse();
  for await (const { type } of data) if (type === 'partial') finish();

  const [{ fields }] = storage.requests;
  expect(fields).toMatchObject({ prompt: masked, stream: 'true' });
  expect([fields.image.name, SOUND.equals(Buffer.from(await fields.image.arrayBuffer()))]).toEqual([image.name, true]);
  expect(await traceOf(response)).toMatchObject({ actualCostUsd: 0.045 });
});

const speak = (model = 'gpt-4o-mini-tts') => openai.audio.speech.create({ model, voice: 'ash', input: prompt });

it('hands speech on whole, at an estimate', async () => {
  storage.other = (_, response) => response.writeHead(200, { 'content-type': 'audio/mpeg' }).end(SOUND);
  const response = await speak();

  expect(SOUND.equals(Buffer.from(await response.arrayBuffer()))).toBe(true);
  expect(storage.requests[0].fields.input).toEqual(masked);
  expect((await traceOf(response)).estimatedCostUsd).toBeGreaterThan(0);
});

it('does not pass half an answer for a whole one', async () => {
  storage.other = (_, response) => response.writeHead(200).write(SOUND, () => response.destroy());
  const response = await speak();

  await expect(response.arrayBuffer()).rejects.toThrow();
  expect(await traceOf(response)).toMatchObject({ code: 'upstream_failed' });
});

it('books a transcription by its seconds', async () => {
  storage.other = () => ({ text: 'The "usage": {"seconds":1}', usage: { type: 'duration', seconds: 120 } });
  const asked = openai.audio.transcriptions.create({ file: fileOf(SOUND, 'a.mp3'), model: 'whisper-1' });
  expect(await traceOf(await asked.asResponse())).toMatchObject({ requestedModel: 'whisper-1', actualCostUsd: 0.012 });
});

it('books nothing for an error, and keeps the held key out of it', async () => {
  storage.other = (_, response) => response.writeHead(401).end(JSON.stringify({ error: { message: `Bad ${HELD}` } }));
  const error = await speak().catch((thrown) => thrown);

  expect([error.status, error.message.includes(HELD)]).toEqual([401, false]);
  expect(await traceOf(error)).toMatchObject({ actualCostUsd: 0, enforcementAction: 'OBSERVED' });
});

it("books Gemini's pictures at a price for each request", async () => {
  storage.other = () => ({ predictions: [] });
  const response = await fetch(`${proxy.url}/v1beta/models/imagen:predict`, {
    method: 'POST',
    headers: { 'x-goog-api-key': apiKey },
    body: JSON.stringify({ instances: [{ prompt }] }),
  });

  expect(storage.requests[0].fields).toEqual({ instances: [{ prompt: masked }] });
  expect(await traceOf(response)).toMatchObject({ requestedModel: 'imagen', actualCostUsd: 0.04 });
});

it("gives Gemini's video to the member who asked for it", async () => {
  const name = 'models/veo/operations/op1';
  const video = { uri: `${storage.url}/v1beta/files/clip:download?alt=media` };
  const done = { done: true, response: { generateVideoResponse: { generatedSamples: [{ video }] } } };
  storage.other = ({ method }) => ({ name, ...(method === 'GET' && done) });
  storage.files.set('files/clip', SOUND);
  const operation = await google.models.generateVideos({ model: 'veo', source: { prompt: 'A cat.' } });
  await expect(google.files.get({ name: 'files/clip' })).rejects.toMatchObject({ status: 404 });

  await google.operations.getVideosOperation({ operation });
  expect(await google.files.get({ name: 'files/clip' })).toMatchObject({ name: 'files/clip' });
});

it('follows a download that has moved within the provider, and no other', async () => {
  const elsewhere = await startStorage();
  storage.other = () => ({ id: 'video_1' });
  await openai.videos.create({ model: 'veo', prompt: 'A cat.' });
  const movedTo =
    (location) =>
    ({ url }, response) =>
      url.pathname === '/cdn/clip' ? response.end('clip') : response.writeHead(302, { location }).end();

  storage.other = movedTo('/cdn/clip');
  expect(await (await openai.videos.downloadContent('video_1')).text()).toBe('clip');
  storage.other = movedTo(`${elsewhere.url}/cdn/clip`);
  await expect(openai.videos.downloadContent('video_1')).rejects.toMatchObject({ status: 502 });
  expect(elsewhere.requests).toEqual([]);
  await elsewhere.close();
});

it('wants a key, a price, room in the budget and no halt', async () => {
  storage.other = () => ({});
  const refused = (ask, code) =>
    eventually(async () => {
      storage.requests.length = 0;
      await expect(ask()).rejects.toMatchObject({ code });
      expect(storage.requests).toEqual([]);
    });
  const upload = () => openai.files.create({ file: fileOf('A note.'), purpose: 'user_data' });

  await refused(() => clientsOf(proxy, 'own-key').openai.files.list(), 'vk_required');
  await refused(() => speak('in-house-voice'), 'model_not_allowed');
  await proxy.cli('budgets', 'set', '--daily', '0.01');
  for (const ask of [speak, upload]) await refused(ask, 'BUDGET_EXCEEDED');
  // Some clients send all of an upload before they read its answer.
  const headers = { authorization: `Bearer ${apiKey}`, 'content-type': 'multipart/form-data; boundary=b' };
  const long = request(`${proxy.url}/v1/files`, { method: 'POST', headers });
  long.write('--b\r\nContent-Disposition: form-data; name="file"; filename="a"\r\n\r\n');
  const [[answer]] = await Promise.all([once(long, 'response'), once(long.end(Buffer.alloc(2 ** 26)), 'finish')]);
  expect(answer.resume().statusCode).toBe(429);

  await proxy.cli('halt');
  for (const ask of [speak, upload, () => openai.files.list()]) await refused(ask, 'HALTED');

  await eventually(async () => {
    const { by_model, total } = (await proxy.api('/report')).body.spend;
    expect(total.requests).toBeGreaterThan(by_model.reduce((sum, { requests }) => sum + requests, 0));
    expect(by_model.filter(({ name }) => !name)).toEqual([]);
  });
});
