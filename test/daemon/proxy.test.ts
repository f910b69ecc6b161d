import { once } from 'node:events';
import { createServer, request } from 'node:http';
import { expect, it } from '@jest/globals';
import { oneByOne, shell } from '../../fixtures/simulator/index.js';
import { eventually } from '../support/cli.js';
import { startDaemon } from '../support/daemon.js';
import { ran, simulate } from '../support/world.js';

it.each([
  [403, 'GET', '/events'],
  [403, 'POST', '/turns'],
  [200, 'POST', '/turns'],
])('loses no pause when a proxy gives a %d page to one %s of %s', async (status, method, path) => {
  const simulator = await simulate('new-turn');
  let struck = false;
  const proxy = createServer((incoming, response) => {
    if (!struck && incoming.method === method && incoming.url.includes(path)) {
      struck = true;
      return void response.writeHead(status).end('<html>Sign in</html>');
    }
    const onward = request(
      simulator.url + incoming.url,
      { method: incoming.method, headers: incoming.headers },
      (reply) => reply.pipe(response.writeHead(reply.statusCode, reply.headers)),
    );
    incoming.pipe(onward.on('error', () => response.destroy()));
  });
  await once(proxy.listen(0, '127.0.0.1').unref(), 'listening');
  await startDaemon(`http://127.0.0.1:${proxy.address().port}`, { env: { BRIDGE_SETTLE_MS: '300' } });
  const session = simulator.run(oneByOne(shell('ls')));

  await eventually(() => expect([struck, ran(session)]).toEqual([true, ['ls']]));
});
