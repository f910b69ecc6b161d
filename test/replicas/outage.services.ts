import { once } from 'node:events';
import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';
import { afterAll, expect, it } from '@jest/globals';
import { oneByOne } from '../../fixtures/simulator/index.js';
import { eventually } from '../support/cli.js';
import { publish } from '../support/holds.js';
import { usePostgres } from '../support/postgres.js';
import { startProxy } from '../support/proxy.js';
import { governed, ran, reaches, readiness } from '../support/world.js';

const postgres = usePostgres();
const notices = [];
const receiver = createServer(async (request, response) => {
  notices.push(await json(request));
  response.end();
});
afterAll(() => receiver.close().closeAllConnections());

it('loses no hold, notice or spend when the database crashes under two daemons and a proxy', async () => {
  await once(receiver.listen(0, '127.0.0.1'), 'listening');
  const env = {
    BRIDGE_STORE: await postgres.newDatabase(),
    BRIDGE_TOKEN: 'a-token-that-all-replicas-share',
    BRIDGE_WEBHOOK_URL: `http://127.0.0.1:${receiver.address().port}`,
  };
  const { simulator, daemon: first } = await governed('new-turn', { env });
  const [second, proxy] = await Promise.all([first.restart(), startProxy({ env })]);
  const ask = () =>
    fetch(`${proxy.url}/v1/chat/completions`, {
      method: 'POST',
      headers: { authorization: 'Bearer its-own-key' },
      body: JSON.stringify({ model: 'gpt-4o', messages: [{ role: 'user', content: 'Hello.' }] }),
    }).then((reply) => reply.text().then(() => reply.status));
  const before = simulator.run(oneByOne(publish()));
  await eventually(async () => expect((await second.api('/holds')).body.data).toHaveLength(1));

  await postgres.stop({ crash: true });
  const during = simulator.run(oneByOne(publish()));
  expect(await ask()).toBe(200);
  await eventually(async () => expect(await readiness(first)).toMatch(/^503/));
  await eventually(() => expect(proxy.logs('not_ready').map(({ subject }) => subject)).toContain('journal'));
  await postgres.start();

  const ids = await eventually(async () => {
    const { data } = (await second.api('/holds')).body;
    expect(data).toHaveLength(2);
    return data.map(({ hold_id }) => hold_id);
  });
  await eventually(() => expect(notices.map(({ data }) => data.hold_id)).toEqual(expect.arrayContaining(ids)));
  for (const id of ids) expect(await proxy.cli('holds', 'approve', id)).toMatchObject({ code: 0 });
  for (const session of [before, during]) await reaches(session, 'done');
  expect([before, during].map(ran)).toEqual([['publish_site'], ['publish_site']]);
  await eventually(async () => expect((await second.api('/traces')).body.data).toMatchObject([{ status: 200 }]));

  for (const command of ['findings', 'report', 'budgets list', 'keys list', 'verify']) {
    expect(await first.cli(...command.split(' '))).toMatchObject({ code: 0 });
  }
  expect(await proxy.stop()).toBe(0);
}, 180_000);
