import { expect, it } from '@jest/globals';
import { McpLink } from '../../src/adapters/trueforge/mcp-link/mcp-link.js';
import { Pairing } from '../../src/core/pairing/pairing.js';
import { mcpRouteOf } from '../../src/tools/doctor/mcp-gateway.js';

const LS = { server: 'ops', tool: 'shell', input: { command: 'ls' } };

const initialized = (session_id) => ({ type: 'mcp.initialize', mcp_servers: [{ name: 'ops', session_id }] });
const proposes = (...tool_calls) => ({ type: 'model.message', thread_id: 'main', tool_calls });
const shell = (id, command = 'ls') => ({
  id,
  function: { name: 'shell', arguments: JSON.stringify({ command }) },
  tool_info: { type: 'mcp', name: 'shell', server_name: 'ops' },
});
const exec = { id: 'code', function: { name: 'exec', arguments: '{}' } };
const result = (tool_call_id, msAgo = 0) => ({
  type: 'tool.response',
  thread_id: 'main',
  tool_call_id,
  content: 'ok',
  created_at: new Date(Date.now() - msAgo).toISOString(),
});

/** Each user has one session, named after them, whose turn is running. `find` gives whose call a request is, and which. */
function given(eventsByUser) {
  const trueforge = {
    localTime: (time) => time,
    sessions: async () => ({
      items: Object.keys(eventsByUser).map((id) => ({ id, member: id, agent: null, updatedAt: 1 })),
    }),
    events: async (id) => ({
      items: eventsByUser[id].map((event, at) => ({ turnId: 't1', event: { id: `e${at}`, ...event } })).reverse(),
    }),
  };
  const link = new McpLink(trueforge, (caller) => new Pairing({}, caller));
  return async (mcpSession) => {
    const found = await link.find(LS, mcpSession);
    return found && [found.caller.user, found.call?.tool_call_id];
  };
}

it.each([
  ['its stored id', { ana: [proposes(shell('a'))], bo: [initialized('m'), proposes(shell('b'))] }, ['bo', 'b']],
  [
    'its id, and other arguments',
    { ana: [proposes(shell('a'))], bo: [initialized('m'), proposes(shell('b', 'pwd'))] },
    ['bo', undefined],
  ],
  ['a call that has just ended', { bo: [initialized('m'), proposes(shell('b')), result('b')] }, ['bo', 'b']],
  ['one that ended long ago', { bo: [initialized('m'), proposes(shell('b')), result('b', 60_000)] }, ['bo', undefined]],
  [
    'code that repeats a call',
    { bo: [initialized('m'), proposes(shell('b')), result('b'), proposes(exec)] },
    ['bo', undefined],
  ],
  ["no id, and one user's call", { ana: [proposes(shell('a'))], bo: [proposes(shell('b', 'pwd'))] }, ['ana', 'a']],
  ["no id, and two users' equal calls", { ana: [proposes(shell('a'))], bo: [proposes(shell('b'))] }, undefined],
  ["no id, while another user's code runs", { ana: [proposes(shell('a'))], bo: [proposes(exec)] }, undefined],
  ['no id and no call', { ana: [proposes(exec)] }, undefined],
])("finds a request's user and call, given %s", async (_name, sessions, expected) =>
  expect(await given(sessions)('m')).toEqual(expected),
);

it('gives each of two equal calls one request, and takes a third for a repeat', async () => {
  const find = given({ ana: [initialized('m'), proposes(shell('a'), shell('b'))] });
  expect([await find('m'), await find('m'), await find('m')].map(([, id]) => id)).toEqual(['a', 'b', 'a']);
});

it.each([
  ['whose users sign in with OAuth', { type: 'dcr' }, 'stuck'],
  ['that has no key', undefined, 'movable'],
  ['that has another key', { type: 'header', headers: { 'x-bridge-key': 'ak_-***REDACTED***-old' } }, 'movable'],
  ['that has the key', { type: 'header', headers: { 'x-bridge-key': 'ak_-***REDACTED***-new' } }, 'behind'],
])("doctor tells whether a server at the gateway's address, %s, is behind it", (_name, auth, state) => {
  const gateway = { url: 'http://gateway.test', keyEnding: 'new', servers: { ops: { headers: [] } } };
  expect(mcpRouteOf({ name: 'ops', manifest: { url: `${gateway.url}/mcp/ops`, auth } }, gateway).state).toBe(state);
});
