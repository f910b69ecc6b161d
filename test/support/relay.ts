import { once } from 'node:events';
import { connect, createServer } from 'node:net';
import { afterEach } from '@jest/globals';

const endings = [];
afterEach(() => endings.splice(0).forEach((end) => end()));

/**
 * Stands between a client and the test's own server at `url`, and is closed after the test. While `silent`, it passes
 * nothing either way, as a lost network would. `onRequest(bytes, { client, server })` returns false to swallow them.
 */
export async function relayTo(url) {
  const target = new URL(url);
  const relay = { url, silent: false, onRequest: () => true };
  const listener = createServer((client) => {
    const server = connect(Number(target.port), target.hostname);
    client.on('data', (bytes) => !relay.silent && relay.onRequest(bytes, { client, server }) && server.write(bytes));
    server.on('data', (bytes) => !relay.silent && client.write(bytes));
    for (const [one, other] of [
      [client, server],
      [server, client],
    ]) {
      one
        .setNoDelay()
        .on('error', () => undefined)
        .on('close', () => !relay.silent && other.end());
      endings.push(() => one.destroy());
    }
  }).listen(0, '127.0.0.1');
  endings.push(() => listener.close());
  await once(listener, 'listening');
  relay.url = Object.assign(new URL(url), { port: listener.address().port }).href;
  return relay;
}
