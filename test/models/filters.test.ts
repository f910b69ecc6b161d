import { readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, expect, it } from '@jest/globals';
import { ENDLESS, fromWat, onSeeing, reason } from './filters/modules.js';
import { cli, eventually, ROOT, scratch } from '../support/cli.js';
import { startProxy } from '../support/proxy.js';
import { ask, BLOCKED, post, shell, traceIdOf } from './clients.js';

const dir = scratch({
  '10_block.wasm': onSeeing('forbids!', '(i32.const 1)', reason('Not here.')),
  '20_reask.wasm': onSeeing('rethink!', '(i32.const 3)', reason('Think again.')),
  '30_stuck.wasm': onSeeing('get-lost', ENDLESS),
  '40_docs.wasm': fromWat(/```wat\n([^`]+)/.exec(readFileSync(join(ROOT, 'docs/filters.md'), 'utf8'))[1]),
});

let proxy;
beforeAll(async () => void (proxy = await startProxy({ env: { BRIDGE_FILTERS_DIR: dir } })));

const inSession = (id, body = {}) =>
  post(proxy, 'chat', { messages: [], ...body }, { headers: { 'x-session-id': id } });
const errorOf = async (response) => ({ status: response.status, ...(await response.json()).error });

it('refuses a request before any provider sees it', async () => {
  proxy.upstream.play([]);
  const tools = [{ type: 'function', function: { name: 'long', description: 'x'.repeat(60_000) } }];
  const refusals = await Promise.all([inSession('forbids!'), inSession('get-lost'), inSession('s', { tools })]);
  expect(await Promise.all(refusals.map(errorOf))).toMatchObject([
    { status: 403, type: 'policy_denied', message: expect.stringContaining('Not here.') },
    { status: 403, type: 'GOVERNANCE_UNAVAILABLE', message: expect.stringContaining('30_stuck') },
    { status: 403, type: 'policy_denied', message: expect.stringContaining('40_docs') },
  ]);
  expect(proxy.upstream.requests).toEqual([]);
});

it('turns a re-ask of a request into a notice to the model', async () => {
  proxy.upstream.play([{ text: 'Hi.' }]);
  const { enforcementAction } = await proxy.trace(traceIdOf(await inSession('rethink!')));
  expect([enforcementAction, proxy.upstream.requests[0].text]).toEqual([
    'HIJACK',
    expect.stringContaining('Think again.'),
  ]);
});

it('ends a stream with an error, and no call, when a filter fails on the call', async () => {
  proxy.upstream.play([{ calls: [shell('echo get-lost')] }]);
  const wire = await (await post(proxy, 'anthropic', { stream: true })).text();
  expect(wire).toContain('GOVERNANCE_UNAVAILABLE');
  expect(wire).not.toContain('tool_use');
});

it('withholds a blocked call, and does not ask again', async () => {
  proxy.upstream.play([{ calls: [shell('echo forbids!')] }]);
  const { text, calls, traceId } = await ask(proxy, 'anthropic', 'streamed');
  expect([text, calls, proxy.upstream.requests.length]).toEqual([expect.stringContaining(BLOCKED), [], 1]);
  expect(await proxy.verdicts(traceId)).toMatchObject([{ decision: 'deny' }]);
});

it('asks the model again with the reason of a re-ask', async () => {
  proxy.upstream.play([{ calls: [shell('echo rethink!')] }, { calls: [shell('ls')] }]);
  expect((await ask(proxy, 'responses', 'whole')).calls).toMatchObject([{ input: { command: 'ls' } }]);
  expect(proxy.upstream.requests[1].text).toContain('Think again.');
});

it('journals a file that will not load, and refuses everything until it is gone', async () => {
  proxy.upstream.play([{ text: 'Hi.' }]);
  const readiness = async () => (await fetch(`${proxy.url}/readyz`)).status;
  writeFileSync(join(dir, '50_broken.wasm'), 'not a module');
  await eventually(async () => {
    expect((await proxy.api('/log?events=filter_refused')).body.data).toMatchObject([{ file: '50_broken.wasm' }]);
  });
  expect([(await errorOf(await inSession('s'))).type, await readiness()]).toEqual(['GOVERNANCE_UNAVAILABLE', 503]);

  rmSync(join(dir, '50_broken.wasm'));
  await eventually(async () => expect([(await inSession('s')).status, await readiness()]).toEqual([200, 200]));
});

it('does not start with a folder that is not there', async () => {
  const env = { ...proxy.upstream.env, BRIDGE_PROXY_PORT: '0', BRIDGE_FILTERS_DIR: join(dir, 'none') };
  const { code, stderr } = await cli(['proxy', '--local'], { env });
  expect([code, stderr]).toEqual([1, expect.stringMatching(/^BRIDGE_FILTERS_DIR names .* not a folder/)]);
});
