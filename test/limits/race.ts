import { expect } from '@jest/globals';
import { post, traceIdOf } from '../models/clients.js';
import { jsonLines } from '../support/cli.js';
import { startProxy } from '../support/proxy.js';

export const DAILY = { 'daily.md': '---\nmax_sum: refund.amount <= 2000\nper: input.customer\nwindow: 24h\n---\n' };

export const refund = (amount, customer = 'c1', id?) => ({ name: 'refund', input: { amount, customer }, id });

/** Sends one request, and gives its trace's id. */
export async function request(proxy, body = {}, headers?) {
  const response = await post(proxy, 'chat', body, { headers });
  await response.text();
  return traceIdOf(response);
}

/** Two proxies get 60 refunds at once, for a limit that has room for 20. A third takes over from one that was killed. */
export async function raceForLimit(env = {}) {
  const first = await startProxy({ rules: DAILY, env });
  const another = () => startProxy({ rules: DAILY, cwd: first.cwd, upstream: first.upstream, env });
  const second = await another();
  first.upstream.play(() => ({ calls: [refund(99.99)] }));
  await Promise.all(Array.from({ length: 60 }, (_, at) => request(at % 2 ? first : second)));
  const allows = async () =>
    jsonLines((await first.cli('log', '--all', '--json')).stdout).filter(({ decision }) => decision === 'allow');
  expect(await allows()).toHaveLength(20);

  await second.stop('SIGKILL');
  const third = await another();
  first.upstream.play(() => ({ calls: [refund(0.2)] }));
  await Promise.all([request(third), request(first), request(third)]);
  expect(await allows()).toHaveLength(21);
  expect([await third.stop(), await first.stop()]).toEqual([0, 0]);
  expect(await first.cli('verify')).toMatchObject({ code: 0, stderr: '' });
}
