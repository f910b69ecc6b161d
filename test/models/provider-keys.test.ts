import { expect, it } from '@jest/globals';
import { DEFAULT_URLS, refusalOfForeignKey, upstreamAt } from '../../src/adapters/models/upstreams.js';
import { startProxy } from '../support/proxy.js';
import { APIS, post } from './clients.js';

it.each([
  ['openai', 'sk-ant-x', 'foreign_key'],
  ['openai', 'sk-or-x', 'foreign_key'],
  ['anthropic', 'AIzax', 'foreign_key'],
  ['google', 'sk-proj-x', 'foreign_key'],
  ['openai', 'sk-proj-x', undefined],
  ['anthropic', 'sk-ant-x', undefined],
  ['google', 'AIzax', undefined],
  ['openai', 'vk_x', undefined],
])('on the way to %s itself, meets the key %s with %s', (name, key, code) => {
  expect(refusalOfForeignKey(upstreamAt(name, new URL(DEFAULT_URLS[name])), key)?.code).toBe(code);
  expect(refusalOfForeignKey(upstreamAt(name, new URL('http://127.0.0.1/gateway')), key)).toBeUndefined();
});

it('shows no client the key that it holds, when a provider quotes it in an error', async () => {
  const HELD = 'the-held-key';
  const env = { BRIDGE_OPENAI_API_KEY: HELD, BRIDGE_ANTHROPIC_API_KEY: HELD, BRIDGE_GOOGLE_API_KEY: HELD };
  const proxy = await startProxy({ env });
  const [key] = /vk_[\w-]+/.exec((await proxy.cli('keys', 'create', 'agent', '--role', 'proxy')).stdout);
  const error = JSON.stringify({ type: 'error', error: { message: `Bad key ${HELD}.` } });

  for (const api of APIS) {
    for (const deliver of [
      (_, response) => response.writeHead(401).end(error),
      (_, response) => response.end(`data: ${error}\n\n`),
    ]) {
      proxy.upstream.play([{ deliver }]);
      const response = await post(proxy, api, { stream: true }, { headers: { authorization: `Bearer ${key}` } });
      expect(await response.text()).toContain('Bad key [REDACTED_SECRET].');
    }
  }
});
