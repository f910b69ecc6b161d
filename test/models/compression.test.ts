import { brotliCompressSync, constants, deflateRawSync, deflateSync, gzipSync } from 'node:zlib';
import { beforeAll, beforeEach, describe, expect, it } from '@jest/globals';
import { startProxy } from '../support/proxy.js';
import { GITHUB_TOKEN, post } from './clients.js';

let proxy;
beforeAll(async () => (proxy = await startProxy()));
beforeEach(() => proxy.upstream.play([{ text: 'Hi.' }]));

/** A zstd frame that gives no size. Each block is stored as it is, or as one byte repeated. */
function zstd(plain, window = 0x58) {
  const frame = [Buffer.from([0x28, 0xb5, 0x2f, 0xfd, 0, window])];
  for (let at = 0; at < plain.length; at += 2 ** 17) {
    const block = plain.subarray(at, at + 2 ** 17);
    const repeats = block.equals(Buffer.alloc(block.length, block[0]));
    const header = Buffer.alloc(3);
    header.writeUIntLE(block.length * 8 + (repeats ? 2 : 0) + (at + 2 ** 17 >= plain.length ? 1 : 0), 0, 3);
    frame.push(header, repeats ? block.subarray(0, 1) : block);
  }
  return Buffer.concat(frame);
}

const send = (encoding, body) => post(proxy, 'responses', '', { body, headers: { 'content-encoding': encoding } });
const padded = (size) => Buffer.alloc(size, ' ').fill('{}', 0, 2);

describe.each([
  ['gzip', gzipSync],
  ['GZIP', gzipSync],
  ['deflate', deflateSync],
  ['deflate', deflateRawSync],
  ['br', (plain) => brotliCompressSync(plain, { params: { [constants.BROTLI_PARAM_QUALITY]: 1 } })],
  ['zstd', zstd],
])('a request in %s', (encoding, compress) => {
  it('is inflated, masked and sent on plain', async () => {
    const response = await send(encoding, compress(Buffer.from(JSON.stringify({ input: `é ${GITHUB_TOKEN}` }))));

    const [{ body, headers }] = proxy.upstream.requests;
    expect([response.status, headers['content-encoding']]).toEqual([200, undefined]);
    expect(body.input).toMatch(/^é (?!ghp_)./);
  });

  it('is refused if it inflates past the limit', async () => {
    const response = await send(encoding, compress(padded(2 ** 25 + 1)));
    expect([response.status, proxy.upstream.requests]).toEqual([413, []]);
  });

  it('is refused if it is cut short', async () => {
    const response = await send(encoding, compress(Buffer.from('{"input":"Tidy up, please."}')).subarray(0, -6));
    expect([response.status, (await response.json()).error.message]).toEqual([400, expect.stringMatching(/not valid/)]);
  });
});

it('serves zstd of exactly the limit, and in several frames', async () => {
  expect((await send('zstd', zstd(padded(2 ** 25)))).status).toBe(200);
  expect((await send('zstd', Buffer.concat(['{"a"', ':1}'].map((part) => zstd(Buffer.from(part)))))).status).toBe(200);
});

it('refuses 64 GiB of zstd that asks for a window of 1 GiB', async () => {
  const bomb = Buffer.concat(Array(2 ** 14).fill(zstd(Buffer.alloc(2 ** 22), 0xa0)));
  expect((await send('zstd', bomb)).status).toBe(413);
});
