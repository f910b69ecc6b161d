import { randomBytes } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, beforeEach, describe, expect, it } from '@jest/globals';
import { startStorage } from '../../../fixtures/upstreams/storage.js';
import { eventually, scratch } from '../../support/cli.js';
import { startProxy } from '../../support/proxy.js';
import { GITHUB_TOKEN } from '../clients.js';
import { shown } from '../secrets/support.js';
import { clientsOf, fileOf, HELD, newKey, startKeyedProxy } from './support.js';

let storage, proxy, ann, bob;
beforeAll(async () => {
  storage = await startStorage();
  proxy = await startKeyedProxy(storage);
  ann = clientsOf(proxy, await newKey(proxy, 'ann'));
  bob = clientsOf(proxy, await newKey(proxy, 'bob'));
});
beforeEach(() => {
  storage.files.clear();
  storage.requests.length = 0;
});
afterAll(() => storage.close());

async function idsIn(pages) {
  const ids = [];
  for await (const { id, name } of await pages) ids.push(id ?? name);
  return ids;
}
const bytesOf = async (response) => Buffer.from(await (await response).arrayBuffer());

const SDKS = {
  openai: ({ openai: { files, responses } }) => ({
    upload: async (file) => (await files.create({ file, purpose: 'user_data' })).id,
    list: () => idsIn(files.list()),
    get: (id) => files.retrieve(id),
    download: (id) => bytesOf(files.content(id)),
    remove: (id) => files.delete(id),
    use: (file_id) => responses.create({ input: [{ role: 'user', content: [{ type: 'input_file', file_id }] }] }),
  }),
  anthropic: ({ anthropic: { files, messages } }) => ({
    upload: async (file) => (await files.upload({ file })).id,
    list: () => idsIn(files.list()),
    get: (id) => files.retrieveMetadata(id),
    download: (id) => bytesOf(files.download(id)),
    remove: (id) => files.delete(id),
    use: (file_id) =>
      messages.create({ max_tokens: 9, messages: [{ content: [{ type: 'document', source: { file_id } }] }] }),
  }),
  google: ({ google: { files, models } }) => ({
    upload: async (file) => (await files.upload({ file })).name,
    list: () => idsIn(files.list()),
    get: (name) => files.get({ name }),
    async download(file) {
      const downloadPath = join(scratch(), 'file');
      await files.download({ file, downloadPath });
      return readFileSync(downloadPath);
    },
    remove: (name) => files.delete({ name }),
    use: (name) =>
      models.generateContent({ model: 'm', contents: [{ fileData: { fileUri: `${storage.url}/${name}` } }] }),
  }),
};

describe.each(Object.entries(SDKS))('the files of %s', (_, sdk) => {
  it.each([0.001, 20])('go up and come back whole at %d MiB, with the held key alone', async (size) => {
    const bytes = Buffer.concat([Buffer.from(`\0 ${GITHUB_TOKEN} `), randomBytes(Math.ceil(size * 2 ** 20))]);
    const id = await sdk(ann).upload(fileOf(bytes));

    expect((await sdk(ann).download(id)).equals(bytes)).toBe(true);
    for (const { headers } of storage.requests) {
      expect([JSON.stringify(headers).includes(HELD), JSON.stringify(headers).includes('vk_')]).toEqual([true, false]);
    }
  });

  it('are masked if they are text, and keep every other byte', async () => {
    const id = await sdk(ann).upload(fileOf(Buffer.from(`caf\xe9\r\n${GITHUB_TOKEN}\r\nend`, 'latin1')));
    expect(storage.files.get(id).toString('latin1')).toMatch(/^caf\xe9\r\n(?!ghp_).+\r\nend$/);
  });

  it('are listed, read, used and deleted by their own member alone', async () => {
    const ids = [];
    for (const who of [bob, bob, bob, ann, bob, bob, ann]) ids.push(await sdk(who).upload(fileOf('A note.')));
    expect(await sdk(ann).list()).toEqual([ids[3], ids[6]]);

    storage.requests.length = 0;
    for (const action of ['get', 'download', 'remove', 'use']) {
      await expect(sdk(bob)[action](ids[3])).rejects.toMatchObject({ status: 404 });
    }
    expect(storage.requests).toEqual([]);

    for (const action of ['get', 'use', 'remove']) await sdk(ann)[action](ids[3]);
    expect(await sdk(ann).list()).toEqual([ids[6]]);
  });
});

it('keeps owners apart on another replica, unless files are shared', async () => {
  const id = await SDKS.openai(ann).upload(fileOf('A note.'));
  const replica = await startKeyedProxy(storage, { cwd: proxy.cwd });
  const sharing = await startKeyedProxy(storage, { cwd: proxy.cwd, env: { BRIDGE_PROXY_SHARED_FILES: 'true' } });
  const listed = (at, { apiKey }) => SDKS.openai(clientsOf(at, apiKey)).list();

  expect([await listed(replica, ann), await listed(replica, bob), await listed(sharing, bob)]).toEqual([
    [id],
    [],
    [id],
  ]);
});

it('leaves the whole account to a client that brings its own key', async () => {
  storage.files.set('file-older', Buffer.from('A note.'));
  const own = clientsOf(await startProxy({ upstream: storage }), 'own-key');

  expect(await SDKS.openai(own).list()).toEqual(['file-older']);
  expect(await SDKS.google(own).upload(fileOf('A note.'))).toMatch(/^files\//);
  await expect(SDKS.openai(ann).get('file-older')).rejects.toMatchObject({ status: 404 });
});

const call = (who, method, path, body?, headers = {}) =>
  fetch(proxy.url + path, { method, body, headers: { authorization: `Bearer ${who.apiKey}`, ...headers } });

it("sees another member's file behind escapes, and in a vector store's list", async () => {
  const id = await SDKS.openai(ann).upload(fileOf('A note.'));
  const escaped = `{"f\\u0069le_id" : "\\u0066${id.slice(1)}"}`;

  expect((await call(bob, 'POST', '/v1/responses', escaped)).status).toBe(404);
  await expect(bob.openai.vectorStores.create({ file_ids: ['file-x', id] })).rejects.toMatchObject({ status: 404 });
  expect((await call(bob, 'POST', '/v1/responses', JSON.stringify({ input: `"file_id":"${id}"` }))).status).toBe(200);
});

it('keeps a vector store to its member', async () => {
  storage.other = () => ({ id: 'vs_1', data: [] });
  const { id } = await ann.openai.vectorStores.create({ name: 'notes' });

  await ann.openai.vectorStores.search(id, { query: 'a' });
  await expect(bob.openai.vectorStores.search(id, { query: 'a' })).rejects.toMatchObject({ status: 404 });
  await expect(bob.openai.vectorStores.files.list(id)).rejects.toMatchObject({ status: 404 });
});

const LINES = 'Zeile für Zeile\r\n'.repeat(40_000);

it.each([
  ["a terminal's log", `\x1b[31m\x07\bé ${GITHUB_TOKEN}\n`, 'utf8'],
  ['UTF-16', `\ufeff${GITHUB_TOKEN} ü\r\n`, 'utf16le'],
  ['long UTF-16', `\ufeff${LINES}${GITHUB_TOKEN}\r\n${LINES}`, 'utf16le'],
  ['a long file that repeats a short password', `postgres://app:Qw7zPl9@db\n${LINES}Use Qw7zPl9.`, 'utf8'],
])('masks the secrets in %s, and changes nothing else', async (_, text, encoding) => {
  const id = await SDKS.openai(ann).upload(fileOf(Buffer.from(text, encoding)));
  expect(shown(storage.files.get(id).toString(encoding))).toBe(
    text.replace(GITHUB_TOKEN, '#').replaceAll('Qw7zPl9', '#'),
  );
});

it('masks a secret wherever it falls in a long text file', async () => {
  const text = `${'word '.repeat(7)}${GITHUB_TOKEN}\n`.repeat(16_000);
  const lines = storage.files
    .get(await SDKS.openai(ann).upload(fileOf(text)))
    .toString()
    .split('\n');

  expect([lines.length, new Set(lines).size, lines[0].includes(GITHUB_TOKEN)]).toEqual([16_001, 2, false]);
});

it("restores a file's secret in the answer to the member who uploaded it", async () => {
  const placeholder = storage.files.get(await SDKS.google(ann).upload(fileOf(GITHUB_TOKEN))).toString();
  storage.other = () => ({ choices: [{ message: { content: placeholder } }] });
  const read = async ({ openai }) =>
    (await openai.chat.completions.create({ messages: [] })).choices[0].message.content;

  expect([await read(ann), await read(bob)]).toEqual([GITHUB_TOKEN, expect.stringMatching(/^REDACTED_/)]);
});

it('leaves a PDF alone, and lets no downloaded page run', async () => {
  const pdf = `%PDF-1.4\n${GITHUB_TOKEN}`;
  const response = await ann.openai.files.content(await SDKS.openai(ann).upload(fileOf(pdf)));
  expect([await response.text(), response.headers.get('content-security-policy')]).toEqual([pdf, 'sandbox']);
});

it("takes OpenAI's upload in parts, but no part that would have to be masked", async () => {
  storage.other = ({ url }) => ({ id: 'upload_1', file: url.pathname.endsWith('complete') && { id: 'file-whole' } });
  const { uploads } = ann.openai;
  const { id } = await uploads.create({ bytes: 7, filename: 'a.txt', mime_type: 'text/plain', purpose: 'user_data' });
  await uploads.parts.create(id, { data: fileOf('A note.') });
  const refused = uploads.parts.create(id, { data: fileOf(GITHUB_TOKEN) });
  await expect(refused).rejects.toMatchObject({ code: 'dlp_policy_violation' });
  await expect(bob.openai.uploads.complete(id, { part_ids: [] })).rejects.toMatchObject({ status: 404 });
  await uploads.complete(id, { part_ids: [] });

  storage.files.set('file-whole', Buffer.from('A note.'));
  expect([await SDKS.openai(ann).list(), storage.requests.length]).toEqual([['file-whole'], 4]);
});

it.each([
  ['no boundary', 'multipart/form-data', ''],
  ['no part', 'multipart/form-data; boundary=b', 'nothing'],
  ['no body', 'multipart/form-data; boundary=b', ''],
  [
    'no end',
    'multipart/form-data; boundary=b',
    '--b\r\nContent-Disposition: form-data; name="a"; filename="a"\r\n\r\nx',
  ],
  ['half a header', 'multipart/form-data; boundary=b', '--b\r\nContent-Dispo'],
  [
    'too many parts',
    'multipart/form-data; boundary=b',
    `${'--b\r\nContent-Disposition: form-data; name="a"\r\n\r\nx\r\n'.repeat(1001)}--b--`,
  ],
  ['neither JSON nor a form', 'text/plain', GITHUB_TOKEN],
])('refuses an upload with %s', async (_, type, body) => {
  const response = await call(ann, 'POST', '/v1/files', body, { 'content-type': type });
  expect([response.status, storage.requests]).toEqual([400, []]);
});

it.each([0.1, 12])('lets go of an upload whose client leaves after %d MiB', async (size) => {
  const leaving = new AbortController();
  const head = '--b\r\nContent-Disposition: form-data; name="file"; filename="a"\r\n\r\n';
  const body = new ReadableStream({
    start: (stream) => stream.enqueue(Buffer.concat([Buffer.from(head), Buffer.alloc(Math.ceil(size * 2 ** 20))])),
  });
  const headers = { authorization: `Bearer ${ann.apiKey}`, 'content-type': 'multipart/form-data; boundary=b' };
  const sending = fetch(`${proxy.url}/v1/files`, {
    method: 'POST',
    headers,
    body,
    duplex: 'half',
    signal: leaving.signal,
  });
  const open = async () => /proxy_open_requests (\d+)/.exec(await (await fetch(`${proxy.url}/metrics`)).text())[1];
  await eventually(async () => expect(await open()).toBe('1'));
  leaving.abort();

  await expect(sending).rejects.toThrow();
  await eventually(async () => expect([await open(), storage.files.size]).toEqual(['0', 0]));
});

describe("Gemini's upload URL", () => {
  const start = (who, query = '') =>
    call(who, 'POST', `/upload/v1beta/files${query}`, '{}', {
      'x-goog-upload-command': 'start',
      'x-goog-upload-header-content-length': '7',
    });
  /** With no key, as the AI SDK sends it. */
  const send = (url, body = 'A note.', command = 'upload, finalize') =>
    fetch(url, { method: 'POST', body, headers: { 'x-goog-upload-command': command, 'x-goog-upload-offset': '0' } });
  const urlFor = async (who) => (await start(who)).headers.get('x-goog-upload-url');

  it("leads back to the proxy, shows nothing of the provider's, and stores the file for its member", async () => {
    const { headers } = await start(ann);
    const url = headers.get('x-goog-upload-url');
    expect(new URL(url).origin).toBe(proxy.url);
    expect(JSON.stringify([...headers])).not.toMatch(new RegExp(`${HELD}|session|${storage.url}`));

    const { file } = await (await send(url)).json();
    expect(await SDKS.google(ann).list()).toEqual([file.name]);
  });

  it('is of no use once it is altered, or its key is revoked', async () => {
    const url = await urlFor({ apiKey: await newKey(proxy, 'leaver') });
    expect((await send(url.replace('upload_id=', 'upload_id=A'))).status).toBe(401);
    await proxy.cli('keys', 'revoke', 'leaver');
    await eventually(async () => expect((await send(url, '', 'query')).status).toBe(401));
  });

  it.each(['?upload_id=session1', '?$httpMethod=GET'])('cannot be made up with %s', async (query) => {
    expect([(await start(ann, query)).status, storage.requests]).toEqual([400, []]);
  });

  it('takes no secret in one part of several', async () => {
    const response = await send(await urlFor(ann), GITHUB_TOKEN, 'upload');
    expect([(await response.json()).error.type, storage.requests.length]).toEqual(['dlp_policy_violation', 1]);
  });
});
