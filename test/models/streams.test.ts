import { setImmediate as aMoment } from 'node:timers/promises';
import { gzipSync } from 'node:zlib';
import { beforeAll, describe, expect, it } from '@jest/globals';
import fc from 'fast-check';
import { startProxy } from '../support/proxy.js';
import { APIS, ask, MODES, NO_RM, post, shell, traceIdOf } from './clients.js';

let proxy, impatient;
beforeAll(async () => {
  [proxy, impatient] = await Promise.all([startProxy(), startProxy({ env: { BRIDGE_PROXY_IDLE_MS: '200' } })]);
});

/** Sends each piece as a chunk of its own, which the proxy's HTTP parser hands on as it is. */
const inPieces = (sizes) => async (frames, response) => {
  const bytes = Buffer.from(frames.join(''));
  for (let at = 0, turn = 0; at < bytes.length; turn++) {
    response.write(bytes.subarray(at, (at += sizes[turn % sizes.length])));
    if (turn % 200 === 0) await aMoment();
  }
  response.end();
};

const upToTheCall = (frames) => frames.slice(0, frames.findIndex((frame) => frame.includes('"shell"')) + 1).join('');

async function readUntil(reader, wanted) {
  let text = '';
  while (!text.includes(wanted)) {
    const { value, done } = await reader.read();
    if (done) throw new Error(`The stream ended with no "${wanted}": ${text}`);
    text += value;
  }
  return text;
}

const readerOf = (response) => response.body.pipeThrough(new TextDecoderStream()).getReader();

const SIGNS = [
  'é',
  '語',
  '🙂',
  '\u2028',
  '\n',
  '\r',
  ' ',
  '"',
  '\\',
  'a',
  'data: ',
  '[DONE]',
  '"tool_calls"',
  '"error"',
];
const text = fc.string({ unit: fc.constantFrom(...SIGNS), minLength: 1, maxLength: 12 });
const sizes = fc.array(fc.oneof(fc.constant(1), fc.integer({ min: 1, max: 90 })), { minLength: 1, maxLength: 8 });

describe.each(APIS)('a stream of %s', (api) => {
  it('comes to the same, wherever it is split', async () => {
    const property = fc.asyncProperty(text, text, sizes, fc.nat(3), async (words, note, split, refusals) => {
      const deliver = inPieces(split);
      const call = { name: 'note', input: { note } };
      const refused = { thinking: note, calls: [call, shell('rm -rf x')], deliver };
      proxy.upstream.play([...Array(refusals).fill(refused), { text: words, calls: [call], deliver }]);
      const answer = await ask(proxy, api, 'streamed');

      expect(answer).toMatchObject(refusals === 3 ? { text: NO_RM, calls: [] } : { text: words, calls: [call] });
      for (const { text: sent } of proxy.upstream.requests) expect(sent).not.toContain('\ufffd');
    });
    const bytewise = ['語🙂é', '🙂語', [1], 1];
    await fc.assert(property, { seed: 6, numRuns: 20, examples: [bytewise] });
  });

  it('reaches the client unchanged when nothing is refused', async () => {
    let sent;
    const deliver = (frames, response) =>
      response.end((sent = frames.join('').replace(/\}(?=\r?\n)/g, ',"new":1.50}')));
    proxy.upstream.play([{ thinking: 'Hm.', text: 'Sure thing.', calls: [shell('ls', `${api}-1`)], deliver }]);
    const response = await post(proxy, api, { stream: true, stream_options: { include_usage: true } });
    const received = await response.text();

    expect((await proxy.trace(traceIdOf(response))).enforcementAction).toBe('BYPASS');
    expect(received).toBe(sent.replaceAll('\r', ''));
  });

  it('passes text on at once, keeps a call back, and hangs up on the provider when the client leaves', async () => {
    const deliver = (frames, response) => response.write(upToTheCall(frames));
    proxy.upstream.play([{ text: 'Listing.', calls: [shell('ls')], deliver }]);
    const response = await post(proxy, api, { stream: true });
    const reader = readerOf(response);
    expect(await readUntil(reader, 'Listing.')).not.toContain('shell');
    await reader.cancel();

    expect(await proxy.upstream.requests[0].closed).toBe(false);
    const trace = await proxy.trace(traceIdOf(response));
    expect(trace).toMatchObject({ status: 499, code: 'client_closed', actualCostUsd: null });
    expect(trace.estimatedCostUsd).toBeGreaterThan(0);
  });

  const error = '{"type":"error","error":{"code":503,"message":"Busy."}}';
  const errorEvent = `${api === 'gemini' ? '' : 'event: error\n'}data: ${error}\n\n`;

  it.each([
    ['dies', 'upstream_failed', (frames, response) => response.write(upToTheCall(frames), () => response.destroy())],
    ['ends too soon', 'upstream_failed', (frames, response) => response.end(upToTheCall(frames))],
    ['stalls', 'upstream_stalled', (frames, response) => response.write(upToTheCall(frames))],
    ['reports an error', 'upstream_error', (frames, response) => response.end(upToTheCall(frames) + errorEvent)],
  ])('releases no call when the provider %s, and leaves a trace', async (_, code, deliver) => {
    const server = code === 'upstream_stalled' ? impatient : proxy;
    server.upstream.play([{ text: 'Listing.', calls: [shell('ls')], deliver }]);
    const { error, wire, traceId } = await ask(server, api, 'streamed');

    expect(error.message).toMatch(code === 'upstream_error' ? /Busy/ : /provider/);
    expect([wire.includes('Listing.'), wire.includes('shell')]).toEqual([true, false]);
    expect(await server.trace(traceId)).toMatchObject({ enforcementAction: 'OBSERVED', code });
    expect(await server.verdicts(traceId)).toEqual([]);
  });
});

it.each(MODES)('governs an answer of %s, %s, that is compressed unasked', async (api, mode) => {
  const deliver = (frames, response) => response.setHeader('content-encoding', 'gzip').end(gzipSync(frames.join('')));
  proxy.upstream.play([{ calls: [shell('rm -rf x')], deliver }]);

  expect(await ask(proxy, api, mode)).toMatchObject({ text: NO_RM, calls: [] });
});

it('keeps a stream alive while a call is held, and keeps the hold open when the client leaves', async () => {
  proxy.upstream.play([{ calls: [{ name: 'publish_site', input: {} }] }]);
  const response = await post(proxy, 'anthropic', { stream: true });
  const reader = readerOf(response);
  expect(await readUntil(reader, ': keep-alive\n\n')).not.toContain('publish_site');
  await reader.cancel();

  expect(await proxy.trace(traceIdOf(response))).toMatchObject({ code: 'client_closed' });
  expect((await proxy.api('/holds')).body.data).toMatchObject([{ trace_id: traceIdOf(response) }]);
});

it('reads no faster than the client does, and loses nothing', async () => {
  const frame = `data: {"choices":[{"index":0,"delta":{"content":"${'x'.repeat(2 ** 16)}"}}]}\n\n`;
  const FRAMES = 600;
  const written = { unread: 0, read: 0 };
  const counting = (name) => async (_, response) => {
    for (; written[name] < FRAMES; written[name]++) {
      if (!response.write(frame)) await new Promise((resolve) => response.once('drain', resolve));
    }
    response.end('data: [DONE]\n\n');
  };
  proxy.upstream.play([{ deliver: counting('unread') }, { deliver: counting('read') }]);
  const response = await post(proxy, 'chat', { stream: true });
  // The same stream, begun later, gets all the way through when it is read.
  await (await post(proxy, 'chat', { stream: true })).text();
  expect(written.read).toBe(FRAMES);
  expect(written.unread).toBeLessThan(FRAMES / 2);

  expect((await response.text()).length).toBe(FRAMES * frame.length + 'data: [DONE]\n\n'.length);
});
