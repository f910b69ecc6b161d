import { expect, it } from '@jest/globals';
import { openJournal } from '../../src/journal/store/open.js';
import { eventually } from '../support/cli.js';
import { RULES } from '../support/daemon.js';
import { startProxy } from '../support/proxy.js';
import { APIS, ask, post } from './clients.js';

const call = (name) => ({ name, input: {} });
const holdsOf = (proxy, count) =>
  eventually(async () => {
    const { data } = (await proxy.api('/holds')).body;
    expect(data).toHaveLength(count);
    return data;
  });

it("keeps apart the counts, prerequisites and denials of keys that send one session id, unless they are one member's", async () => {
  const rules = {
    ...RULES,
    'account.md': '---\nmax_calls: refund <= 1\nrequires_before: verify_identity -> change_password\n---\n',
  };
  let proxy = await startProxy({ rules, env: { BRIDGE_OPENAI_API_KEY: 'held' } });
  const keyOf = async (name, member, workspace) =>
    (await proxy.cli('keys', 'create', name, '--member', member, '--workspace', workspace)).stdout.trim();
  const [ana, anaAgain, bo, anaElsewhere] = await Promise.all([
    keyOf('one', 'ana', 'shop'),
    keyOf('two', 'ana', 'shop'),
    keyOf('three', 'bo', 'shop'),
    keyOf('four', 'ana', 'bank'),
  ]);
  async function isReleased(key, tool, earlier = []) {
    proxy.upstream.play([{ calls: [{ ...call(tool), id: `call_${tool}` }] }, { text: 'I give up.' }]);
    const headers = { authorization: `Bearer ${key}`, 'x-session-id': 'shared' };
    const messages = [{ role: 'user', content: 'Go.' }, ...earlier];
    const { choices } = await (await post(proxy, 'chat', { messages }, { headers })).json();
    return choices[0].message.tool_calls !== undefined;
  }
  const verified = [
    {
      role: 'assistant',
      tool_calls: [
        { id: 'call_verify_identity', type: 'function', function: { name: 'verify_identity', arguments: '{}' } },
      ],
    },
    { role: 'tool', tool_call_id: 'call_verify_identity', content: 'ok' },
  ];
  async function eachMay(tool, earlier?) {
    const released = [];
    for (const key of [bo, anaElsewhere, anaAgain]) released.push(await isReleased(key, tool, earlier));
    return released;
  }

  expect([await isReleased(ana, 'refund'), await isReleased(ana, 'verify_identity')]).toEqual([true, true]);
  expect(await eachMay('change_password', verified)).toEqual([false, false, true]);

  const denied = isReleased(ana, 'publish_site');
  await proxy.api(`/holds/${(await holdsOf(proxy, 1))[0].hold_id}/deny`, {});
  expect(await denied).toBe(false);
  const asked = isReleased(bo, 'publish_site');
  await proxy.api(`/holds/${(await holdsOf(proxy, 1))[0].hold_id}/approve`, {});
  expect(await asked).toBe(true);

  // What is read back from the store is kept apart too.
  await proxy.stop();
  proxy = await startProxy({ cwd: proxy.cwd, sops: proxy.sops, env: { BRIDGE_OPENAI_API_KEY: 'held' } });
  expect(await eachMay('refund')).toEqual([true, true, false]);
});

it('sends no request of a halted caller to its provider, even one with no tools, and bills none', async () => {
  const proxy = await startProxy();
  const say = (api, session, stream = false) =>
    post(proxy, api, { stream }, { headers: session ? { 'x-session-id': session } : {} });
  async function isRefused(reply) {
    expect([reply.status, await reply.text()]).toEqual([403, expect.stringContaining('Too costly.')]);
    const trace = await proxy.trace(reply.headers.get('x-intutic-trace-id'));
    expect(trace).toMatchObject({ code: 'HALTED', attempts: 0, actualCostUsd: 0 });
  }

  // From another process, as an operator would do it.
  await proxy.cli('halt', '--reason', 'Too costly.');
  for (const api of APIS) for (const stream of [false, true]) await isRefused(await say(api, undefined, stream));
  await proxy.api('/unhalt', {});
  await proxy.api('/halt', { session_id: 'wild', reason: 'Too costly.' });
  await isRefused(await say('chat', 'wild'));
  expect(proxy.upstream.requests).toEqual([]);

  expect([(await say('chat', 'tame')).status, (await say('chat')).status]).toEqual([200, 200]);
});

it("tells an approver that nothing will run a call that version 0.1.0's proxy held", async () => {
  const first = await startProxy();
  first.upstream.play([{ calls: [call('publish_site')] }]);
  const request = ask(first, 'chat', 'whole');
  const [{ repeatable, ...hold }] = await holdsOf(first, 1);
  await first.stop('SIGKILL');
  await request;
  const [whileDown, byCommand, byApi] = ['hold_1', 'hold_2', 'hold_3'];
  const store = await openJournal(first.env.BRIDGE_STORE, { create: false });
  await store.append([whileDown, byCommand, byApi].map((id) => ({ ...hold, hold_id: id, source_event_id: id })));
  await store.close();

  const toldTheTruth = { code: 1, stdout: '', stderr: expect.stringMatching(/decision is recorded, but .*prox/) };
  expect(await first.cli('holds', 'approve', whileDown)).toEqual(toldTheTruth);
  const second = await startProxy({ cwd: first.cwd, sops: first.sops });
  const [said, { body }] = await Promise.all([
    second.cli('holds', 'approve', byCommand),
    second.api(`/holds/${byApi}/approve`, {}),
  ]);
  expect([said, body.outcome]).toMatchObject([toldTheTruth, { decision: 'deny', code: 'HOLD_ABANDONED' }]);
  await eventually(() =>
    expect(second.logs('verdict').map(({ decision }) => decision)).toEqual(['deny', 'deny', 'deny']),
  );
}, 120_000);
