import { afterAll, beforeAll, expect, it } from '@jest/globals';
import { startMcpServer } from '../../fixtures/mcp-server.js';
import { connect, startGateway, STDIO_SERVER, textOf } from './support.js';

let server, gateway;
beforeAll(async () => {
  server = await startMcpServer();
  gateway = await startGateway({ ops: { url: server.url }, local: STDIO_SERVER }, { outlivesTest: true });
});
afterAll(async () => {
  server.close();
  expect(await gateway.stop()).toBe(0);
});

it.each(['ops', 'local'])('passes an allowed call to %s, and answers a denied one itself', async (name) => {
  const client = await connect(gateway.urlOf(name));
  expect(textOf(await client.call('shell', { command: 'ls' }))).toBe('{"command":"ls"}');
  expect(textOf(await client.call('shell', { command: 'rm -rf build' }))).toContain('Delete files one by one.');
  expect((await client.list()).map(({ name }) => name)).not.toContain('wipe_disk');
});
