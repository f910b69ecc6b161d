import { expect } from '@jest/globals';
import { eventually } from '../support/cli.js';
import { startProxy } from '../support/proxy.js';
import { post } from './clients.js';

export const HELD = {
  BRIDGE_OPENAI_API_KEY: 'held-openai',
  BRIDGE_ANTHROPIC_API_KEY: 'held-anthropic',
  BRIDGE_GOOGLE_API_KEY: 'held-google',
};

/** It may cost $0.10, so it reserves $0.12. */
export const SMALL = { max_tokens: 10_000 };

export const bearer = (key) => ({ authorization: `Bearer ${key}` });

export const newKey = async (proxy, ...args) =>
  (await proxy.cli('keys', 'create', ...args, '--role', 'proxy')).stdout.trim();

/** A reply that waits for `release`, and then costs $0.12. */
export function stalled() {
  let release;
  const released = new Promise((resolve) => (release = resolve));
  const deliver = (frames, response) => released.then(() => response.end(frames.join('')));
  return { release, reply: { usage: { input: 0, output: 12_000 }, deliver } };
}

/** Two proxies get 160 requests at once, for a budget that has room for 100. None ends until all are decided. */
export async function raceForBudget(env) {
  const first = await startProxy({ env: { ...HELD, ...env } });
  const second = await startProxy({ cwd: first.cwd, upstream: first.upstream, env: { ...HELD, ...env } });
  const headers = bearer(await newKey(first, 'ci', '--daily', '12.01'));
  const { reply, release } = stalled();
  let [granted, refused] = [0, 0];
  first.upstream.play(() => (granted++, reply));

  const requests = Array.from({ length: 160 }, async (_, index) => {
    const response = await post(index % 2 ? first : second, 'chat', SMALL, { headers });
    if (response.status === 429) refused++;
    await response.text();
  });
  await eventually(() => expect(granted + refused).toBe(160));
  release();
  await Promise.all(requests);

  // Each may have 2% that the other cannot see.
  expect(granted).toBeGreaterThanOrEqual(100);
  expect(granted).toBeLessThanOrEqual(104);
  await eventually(async () => {
    const [budget] = JSON.parse(`[${(await second.cli('budgets', 'list', '--json')).stdout}]`);
    expect(budget).toMatchObject({ used_usd: expect.closeTo(granted * 0.12, 6), reserved_usd: 0 });
  });
  return [second, first];
}
