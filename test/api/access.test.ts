import { once } from 'node:events';
import { statSync } from 'node:fs';
import { createServer } from 'node:http';
import { expect, it } from '@jest/globals';
import { maskText } from '../../src/scanning/secrets/mask-text.js';
import { cli, eventually } from '../support/cli.js';
import { governed } from '../support/world.js';
import { afterTest, readStream } from './support.js';

/** A server on loopback that only notes who asked. */
async function bystander(port = 0) {
  const asked = [];
  const server = createServer((request, response) => {
    asked.push(request.headers.authorization);
    response.writeHead(404).end();
  }).listen(port, '127.0.0.1');
  await once(server, 'listening');
  afterTest(() => server.close());
  return { asked, url: `http://127.0.0.1:${server.address().port}` };
}

it('lets in the token and named keys, each as far as its role goes, until it is revoked', async () => {
  const { daemon } = await governed('new-turn');
  const keyOf = async (name, role) => (await daemon.cli('keys', 'create', name, '--role', role)).stdout.trim();
  const [reading, virtual] = [await keyOf('auditor', 'read'), await keyOf('agent', 'proxy')];

  expect(await daemon.api('/me')).toEqual({ status: 200, body: { name: 'operator', mayApprove: true, isAdmin: true } });
  await eventually(async () =>
    expect((await daemon.api('/me', { key: reading })).body).toEqual({
      name: 'auditor',
      mayApprove: false,
      isAdmin: false,
      person: 'auditor',
    }),
  );
  expect(await daemon.api('/halt', { key: reading, json: {} })).toMatchObject({
    status: 403,
    body: { error: { type: 'read_only' } },
  });
  for (const key of [virtual, '', 'constructor', `${daemon.token()}x`]) {
    expect(await daemon.api('/me', { key })).toMatchObject({ status: 401, body: { error: { type: 'unauthorized' } } });
  }
  for (const path of ['/api', '/api/nothing', '/api/verdicts', '/%61pi/me', `/api/me?token=${daemon.token()}`]) {
    expect([path, (await daemon.get(path)).status]).toEqual([path, 401]);
  }
  expect(await daemon.api('/nothing')).toMatchObject({ status: 404, body: { error: { type: 'not_found' } } });

  const [revoked, other] = [await readStream(daemon, '', { key: reading }), await readStream(daemon)];
  await daemon.cli('keys', 'revoke', 'auditor');
  await eventually(() => expect(revoked.closed).toBe(true));
  expect([other.closed, (await daemon.api('/me', { key: reading })).status]).toEqual([false, 401]);
  for (const secret of [daemon.token(), reading, virtual]) expect(daemon.process.stdout).not.toContain(secret);
  expect(maskText(`echo ${daemon.token()}`)).toBe('echo [REDACTED_SECRET]');
});

it('gives a page on another site no way to send the token, and refuses a bad body with its cause', async () => {
  const { daemon } = await governed('new-turn');
  const send = (method, headers, body) => fetch(`${daemon.url()}/api/halt`, { method, headers, body });
  const origin = 'http://127.0.0.1:9';

  const preflight = await send('OPTIONS', { origin, 'access-control-request-method': 'POST' });
  expect([preflight.status, preflight.headers.get('access-control-allow-origin')]).toEqual([401, null]);
  const form = await send('POST', { origin, cookie: `token=${daemon.token()}`, 'content-type': 'text/plain' }, '{}');
  expect([form.status, form.headers.get('set-cookie')]).toEqual([401, null]);

  const broken = await send(
    'POST',
    { authorization: `Bearer ${daemon.token()}`, 'content-type': 'application/json' },
    '{',
  );
  expect([broken.status, await broken.json()]).toEqual([
    400,
    { error: { type: 'bad_request', message: expect.stringMatching(/JSON/) } },
  ]);
  expect(daemon.logs('halt')).toEqual([]);
});

it('keeps its generated token private and lasting, and sends it to no other address', async () => {
  const { daemon } = await governed('new-turn');
  const token = daemon.token();
  expect([token.length, statSync(`${daemon.store}.token`).mode & 0o777]).toEqual([67, 0o600]);
  const report = (env) => cli(['report', '--json'], { env: { BRIDGE_STORE: daemon.store, ...env } });
  expect(await report({ BRIDGE_URL: daemon.url().replace('127.0.0.1', 'localhost') })).toMatchObject({ code: 0 });

  const other = await bystander();
  expect(await report({ BRIDGE_URL: other.url })).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('Set BRIDGE_KEY'),
  });
  expect(await report({ BRIDGE_URL: other.url, BRIDGE_KEY: 'given' })).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('Check BRIDGE_URL'),
  });
  expect(other.asked).toEqual(['Bearer given']);

  await daemon.stop('SIGKILL');
  const heir = await bystander(Number(new URL(daemon.url()).port));
  expect(await daemon.cli('tail')).toMatchObject({ code: 1, stderr: expect.stringContaining('No bridge is running') });
  expect(heir.asked).toEqual([]);
  expect((await daemon.restart()).token()).toBe(token);
});

it('takes BRIDGE_TOKEN in place of a generated one', async () => {
  const { daemon } = await governed('new-turn', { env: { BRIDGE_TOKEN: 'not-a-real-token-4711' } });
  expect((await daemon.api('/me')).status).toBe(200);
  expect(statSync(`${daemon.store}.token`, { throwIfNoEntry: false })).toBeUndefined();
  expect(await cli(['tail'], { env: { ...daemon.env, BRIDGE_TOKEN: 'wrong' } })).toMatchObject({
    code: 1,
    stderr: 'The token or key is wrong or revoked. Check BRIDGE_KEY and BRIDGE_TOKEN.\n',
  });
});
