import { createHash } from 'node:crypto';
import { join } from 'node:path';
import { expect, it } from '@jest/globals';
import { oneByOne } from '../../fixtures/simulator/index.js';
import { openJournal } from '../../src/journal/store/open.js';
import { ask } from '../models/clients.js';
import { eventually, scratch } from '../support/cli.js';
import { startDaemon } from '../support/daemon.js';
import { holdIds, logsCodes } from '../support/holds.js';
import { startProxy } from '../support/proxy.js';
import { governed, reaches, standIn } from '../support/world.js';

const input = { password: 'plum-482913' };
const PLAIN_HASH = createHash('sha256').update(JSON.stringify(input)).digest('hex');
const publish = { tool: 'publish_site', input };

it('gives a masked call one hash in the processes that share a token, and another under another token', async () => {
  const cwd = scratch();
  const [{ simulator, daemon }, proxy, stranger] = await Promise.all([
    governed('new-turn', { cwd }),
    startProxy({ cwd }),
    startProxy(),
  ]);
  for (const each of [proxy, stranger]) {
    each.upstream.play([{ calls: [{ name: 'login', input, id: 'call_login' }] }]);
    await ask(each, 'chat', 'whole');
  }
  await reaches(simulator.run(oneByOne({ tool: 'login', input, id: 'call_login' })), 'done');

  await eventually(() => {
    const [[watched], [proxied], [strange]] = [daemon, proxy, stranger].map(({ logs }) => logs('verdict'));
    expect(watched).toMatchObject({ input_hash: proxied.input_hash, paired_with: proxied.trace_id });
    expect(new Set([watched.input_hash, strange.input_hash, PLAIN_HASH]).size).toBe(3);
  });
});

it('runs an approved call that version 0.1.0 held under its plain hash, unless its secret has changed', async () => {
  const { simulator, daemon } = await governed('new-turn');
  const [same, changed] = [1, 2].map(() => simulator.run(oneByOne(publish)));
  const ids = await Promise.all([same, changed].map((session) => holdIds(daemon, session)));
  await daemon.stop();
  const holds = (await daemon.journal()).filter(({ event }) => event === 'verdict');
  const cwd = scratch();
  const store = await openJournal(join(cwd, 'bridge.db'), { create: true });
  await store.append(holds.map(({ source, keyed_hash, ...hold }) => ({ ...hold, input_hash: PLAIN_HASH })));
  await store.close();
  const message = changed.turns[0].events.find(({ type }) => type === 'model.message');
  message.tool_calls[0].function.arguments = '{"password":"pear-771204"}';

  const upgraded = await startDaemon(simulator.url, { cwd });
  for (const [id] of ids) await upgraded.api(`/holds/${id}/approve`, { json: {} });
  await Promise.all([same, changed].map((session) => reaches(session, 'done')));
  expect([same.executions, changed.executions]).toMatchObject([[publish], []]);
  await logsCodes(upgraded, same, ['HOLD_APPROVED']);
  await logsCodes(upgraded, changed, ['CALL_CHANGED']);
});

it("sends the plain hash as Intutic's targetHash, and keeps it out of the journal", async () => {
  const controlPlane = await standIn();
  const { simulator, daemon } = await governed('new-turn', { local: false, env: controlPlane.env });
  const session = simulator.run(oneByOne(publish));
  await eventually(() => expect(controlPlane.queue).toMatchObject([{ hold: { targetHash: PLAIN_HASH } }]));
  controlPlane.queue[0].status = 'APPROVED';
  await reaches(session, 'done');

  expect(session.executions).toMatchObject([publish]);
  expect((await daemon.cli('export')).stdout).toMatch(new RegExp(`^(?![^]*${PLAIN_HASH})[^]*HOLD_APPROVED`));
});
