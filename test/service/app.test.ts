import { afterEach, beforeEach, expect, it } from '@jest/globals';
import { UserError } from '../../src/util/errors.js';
import { createApp, listen } from '../../src/service/api/app.js';

const address = { host: '127.0.0.1', portVariable: 'BRIDGE_PORT' };
let problems, server, port;
beforeEach(async () => {
  problems = [];
  server = createApp(() => problems);
  port = await listen(server, { ...address, port: 0 });
});
afterEach(() => server.close());

async function get(path) {
  const reply = await fetch(`http://127.0.0.1:${port}${path}`);
  return [reply.status, await reply.json()];
}

it('is ready exactly while there is no problem, and alive throughout', async () => {
  expect(await get('/readyz')).toEqual([200, { ready: true, problems: [] }]);
  problems = ['No rules are loaded'];
  expect(await get('/readyz')).toEqual([503, { ready: false, problems }]);
  expect(await get('/healthz')).toEqual([200, { alive: true }]);
});

it('names BRIDGE_PORT when the port is taken', async () => {
  const second = listen(
    createApp(() => []),
    { ...address, port },
  );
  await expect(second).rejects.toThrow(UserError);
  await expect(second).rejects.toThrow(/in use.*BRIDGE_PORT/);
});

it('refuses a malformed path in the shape of every other error', async () => {
  expect(await get('/api/%E0%A4%A')).toEqual([400, { error: { type: 'bad_request', message: expect.any(String) } }]);
});
