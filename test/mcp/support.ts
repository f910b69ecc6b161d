import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from '@jest/globals';
import { eventually, ROOT, scratch } from '../support/cli.js';
import { startServe } from '../support/serve.js';

export const STDIO_SERVER = { command: process.execPath, args: [join(ROOT, 'dist/fixtures/mcp-server.js')] };

export const META = {
  'io.modelcontextprotocol/protocolVersion': '2026-07-28',
  'io.modelcontextprotocol/clientCapabilities': {},
};

/** `serve --mcp` with these entries. `save` writes the file anew. */
export async function startGateway(mcpServers, options = {}) {
  const file = join(scratch(), 'mcp.json');
  const save = (servers) => writeFileSync(file, JSON.stringify({ mcpServers: servers }));
  save(mcpServers);
  const serve = await startServe(undefined, { ...options, args: ['--mcp', file] });
  const urlOf = (name) => `${serve.url()}/mcp/${name}`;
  /** Oldest first. */
  const eventsOf = async (kinds, session) =>
    (await serve.api(`/log?events=${kinds}&limit=200${session ? `&session=${session}` : ''}`)).body.data.reverse();
  return Object.assign(serve, {
    file,
    save,
    urlOf,
    eventsOf,
    /** The hold on the call that has this mark among its arguments. */
    holdOn: (mark) =>
      eventually(() => {
        const hold = serve.verdicts().findLast(({ decision, input }) => decision === 'hold' && input.mark === mark);
        expect(hold).toBeDefined();
        return hold;
      }),
    async approve({ hold_id }) {
      expect((await serve.api(`/holds/${hold_id}/approve`, { json: {} })).status).toBeLessThan(300);
    },
  });
}

export const messagesIn = (text) =>
  text.startsWith('{') ? [JSON.parse(text)] : [...text.matchAll(/^data: (.+)$/gm)].map(([, data]) => JSON.parse(data));

/** Posts a message, or any text, and reads the whole answer. */
export async function post(url, message, headers = {}, signal = undefined) {
  const reply = await fetch(url, {
    method: 'POST',
    headers: { 'content-type': 'application/json', accept: 'application/json, text/event-stream', ...headers },
    body: message.constructor === Object ? JSON.stringify({ jsonrpc: '2.0', ...message }) : message,
    signal,
  });
  const text = await reply.text();
  const messages = messagesIn(text);
  return { status: reply.status, headers: reply.headers, text, messages, ...messages.at(-1) };
}

/** A client of the 2025 revisions that shows all that comes back. */
export async function connect(url, { headers: own = {}, capabilities = {} } = {}) {
  const params = { protocolVersion: '2025-11-25', capabilities, clientInfo: { name: 'test', version: '1' } };
  const greeting = await post(url, { id: 0, method: 'initialize', params }, own);
  expect(greeting).toMatchObject({ status: 200, result: {} });
  const sessionId = greeting.headers.get('mcp-session-id');
  const headers = { ...own, 'mcp-session-id': sessionId };
  const send = (message, more = {}, signal = undefined) => post(url, message, { ...headers, ...more }, signal);
  await send({ method: 'notifications/initialized' });
  let lastId = 0;
  return {
    url,
    sessionId,
    headers,
    send,
    list: async () => (await send({ id: ++lastId, method: 'tools/list' })).result.tools,
    call: (name, input = {}, id = ++lastId) => send({ id, method: 'tools/call', params: { name, arguments: input } }),
  };
}

/** A call in the stateless revision. */
export const statelessCall = (url, name, input, { params = {}, headers = {}, signal = undefined } = {}) =>
  post(
    url,
    { id: 1, method: 'tools/call', params: { name, arguments: input, _meta: META, ...params } },
    { 'mcp-protocol-version': '2026-07-28', 'mcp-method': 'tools/call', 'mcp-name': name, ...headers },
    signal,
  );

export const textOf = ({ result }) => result.content[0].text;
