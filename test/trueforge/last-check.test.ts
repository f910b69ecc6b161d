import { once } from 'node:events';
import { createServer } from 'node:http';
import { expect, it } from '@jest/globals';
import { Http } from '../../src/adapters/trueforge/api/http.js';

it('sends nothing once the check fails, on a new connection or a kept one', async () => {
  const arrived = [];
  const server = createServer((request, reply) =>
    reply.end(String(arrived.push(request.url.replace('/api/v1', '')))),
  ).listen(0, '127.0.0.1');
  await once(server, 'listening');
  let lapsed = false;
  const http = new Http({
    baseUrl: `http://127.0.0.1:${server.address().port}`,
    beforeWrite() {
      if (lapsed) throw new Error('lapsed');
    },
  });
  async function post(path, lapses) {
    lapsed = false;
    const replying = http.open(path, { answer: true });
    lapsed = lapses;
    await (await replying).body.text();
    await new Promise(setImmediate);
  }

  try {
    await expect(post('/new', true)).rejects.toThrow('lapsed');
    await post('/first', false);
    await expect(post('/kept', true)).rejects.toThrow('lapsed');
    await post('/second', false);
    expect(arrived).toEqual(['/first', '/second']);
  } finally {
    server.close().closeAllConnections();
  }
});
