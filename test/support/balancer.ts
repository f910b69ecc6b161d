import { once } from 'node:events';
import { createServer, request as httpRequest } from 'node:http';
import { pipeline } from 'node:stream';
import { afterEach } from '@jest/globals';

const servers = [];
afterEach(() => servers.splice(0).forEach((server) => server.close().closeAllConnections()));

/** Sends each request to the next of `urls()`, and cuts the client off if that fails. It is closed after the test. */
export async function roundRobin(urls) {
  let count = 0;
  const server = createServer((request, response) => {
    const { method, url: path, headers } = request;
    const onward = httpRequest(urls()[count++ % urls().length], { method, path, headers, agent: false }, (reply) => {
      response.writeHead(reply.statusCode, reply.headers).flushHeaders();
      pipeline(reply, response, () => undefined);
    });
    request.pipe(onward.on('error', () => response.destroy()));
  });
  servers.push(server);
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return `http://127.0.0.1:${server.address().port}`;
}
