import { once } from 'node:events';
import { createServer } from 'node:http';
import { expect, it } from '@jest/globals';
import { httpClient, jsonOf, responseOf } from '../../src/util/http/client.js';
import { checkBeforeWriting } from '../../src/adapters/trueforge/api/last-check.js';

it('sends nothing once the check fails, on a new connection or a kept one', async () => {
  const arrived = [];
  const server = createServer((request, reply) => reply.end(String(arrived.push(request.url)))).listen(0, '127.0.0.1');
  await once(server, 'listening');
  const send = httpClient();
  async function post(path, lapses) {
    let lapsed = false;
    const exchange = send(`http://127.0.0.1:${server.address().port}${path}`, {}, { answer: true });
    checkBeforeWriting(exchange, () => {
      if (lapsed) throw new Error('lapsed');
    });
    lapsed = lapses;
    await responseOf(exchange);
    await jsonOf(exchange, 100);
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
