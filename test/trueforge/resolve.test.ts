import { expect, it } from '@jest/globals';
import { resolveCall } from '../../src/adapters/trueforge/transcript/resolve.js';
import { wireCall } from '../support/wire.js';

const address = { turnId: 't1', threadId: 'main', messageId: 'm1', id: 'a', proposedAt: 5 };
const WRAPPER = { type: 'truefoundry-system', name: 'call_tool' };
const inner = { mcp_server: 'billing', tool_name: 'charge' };
const wrapped = (input, info = WRAPPER) => wireCall('a', JSON.stringify(input), info);

it.each([
  ['a plain call', wireCall('a', '{"x":1}'), 'ops', 'shell', { x: 1 }],
  ['no argument text as {}', wireCall('a', ''), 'ops', 'shell', {}],
  ['a list as it is, for the gate to refuse', wireCall('a', '[1]'), 'ops', 'shell', [1]],
  ['an alias', { ...wireCall('a'), function: { name: 'shell1', arguments: '{}' } }, 'ops', 'shell', {}],
  ['a call with no tool_info', wireCall('a', '{}', null), null, 'shell', {}],
  ['a wrapper', wrapped({ ...inner, input: { cents: 9 } }), 'billing', 'charge', { cents: 9 }],
  ['a wrapper with no input', wrapped(inner), 'billing', 'charge', {}],
  ['a wrapper with a null input as it is', wrapped({ ...inner, input: null }), 'billing', 'charge', null],
  [
    'an MCP tool named call_tool',
    wrapped(inner, { ...WRAPPER, type: 'mcp', server_name: 'ops' }),
    'ops',
    'call_tool',
    inner,
  ],
])('resolves %s', (_name, wire, server, tool, input) => {
  expect(resolveCall({ ...address, wire })).toEqual({ ...address, server, tool, input });
});

it.each([
  ['no stored message m1 holds it', undefined],
  ['it names no tool', { id: 'a' }],
  ['it has no argument text', wireCall('a', { x: 1 })],
  ['its arguments are not valid JSON', wireCall('a', '{"password":"hunter2"')],
  ['call_tool names no mcp_server and tool_name', wrapped({ ...inner, tool_name: ['charge'] })],
  ['call_tool names no mcp_server and tool_name', wrapped(null)],
])('says that %s, and quotes no argument', (fault, wire) => {
  expect(resolveCall({ ...address, wire })).toMatchObject({ ...address, fault });
});
