import { join } from 'node:path';
import { expect, it } from '@jest/globals';
import { readServers } from '../../src/adapters/mcp/config.js';
import { cli, scratch } from '../support/cli.js';

const fileWith = (content) => join(scratch({ 'mcp.json': content }), 'mcp.json');
const read = (content) => Object.fromEntries(readServers(fileWith(content), process.env));
const holding = (entry) => JSON.stringify({ mcpServers: { ops: entry } });

const CLEAN = JSON.stringify({ mcpServers: { ops: { url: 'http://127.0.0.1:9/é' } } }, null, 2);

it.each([
  ['a byte order mark and CRLF', `\uFEFF${CLEAN.replaceAll('\n', '\r\n')}`],
  ['UTF-16', Buffer.from(`\uFEFF${CLEAN}`, 'utf16le')],
  ['comments and a last comma', `// ours\n${CLEAN.replace('é"', 'é", /* for now */')}`],
  [
    "VS Code's form",
    CLEAN.replace('"mcpServers"', '"inputs": [], "servers"').replace('"url"', '"type": "http", "url"'),
  ],
  ["Gemini CLI's name for the URL", CLEAN.replace('"url"', '"timeout": 5, "httpUrl"')],
  [
    "Windsurf's, and filters that hide no tool",
    CLEAN.replace('"url"', '"disabledTools": [], "tools": ["*"], "serverUrl"'),
  ],
  ['a server that is not enabled', CLEAN.replace('"ops"', '"Old One": {"command": "x", "enabled": false}, "ops"')],
  ['a server that is turned off', CLEAN.replace('"ops"', '"off": {"command": "x", "disabled": true}, "ops"')],
])('reads a file with %s like a clean one', (_, content) => {
  expect(read(content)).toEqual({ ops: { url: 'http://127.0.0.1:9/é', headers: {}, pinTools: true } });
});

it('puts in variables as each editor writes them', () => {
  const { PATH } = process.env;
  const { ops } = read(
    holding({ command: 'run', args: ['${PATH}', '${env:PATH}', '${NOT_SET_HERE:-a:b}', 80], env: { A: 1 } }),
  );
  expect(ops).toMatchObject({ args: [PATH, PATH, 'a:b', '80'], env: { A: '1', PATH } });
});

it('passes numbers on as they were typed', () => {
  const { ops } = read('{"servers": {"ops": {"command": "x", "args": [3.10], "env": {"ID": 12345678901234567891}}}}');
  expect(ops).toMatchObject({ args: ['3.10'], env: { ID: '12345678901234567891' } });
});

it.each([
  ['', /line 1: It is not valid JSON/],
  ['{\n"mcpServers": {\n"a" 1}}', /line 3: It is not valid JSON/],
  ['{"mcpservers": {}}', /: mcpServers: It must be an object/],
  ['{"mcpServers": {"a": {"command": "x"}, "a": {"command": "y"}}}', /mcpServers\.a: It is there twice/],
  ['{"mcpServers": {"a/b": {"command": "x"}}}', /mcpServers\.a\/b: A name may/],
  [holding({}), /mcpServers\.ops: It needs a "url" or a "command"/],
  [holding({ url: 'ftp://127.0.0.1' }), /ops\.url: It must be an http/],
  [holding({ url: 'http://127.0.0.1:9', type: 'sse' }), /ops\.type: .*not supported/],
  [holding({ url: 'http://127.0.0.1:9', command: 'x' }), /ops\.command: .*not both/],
  [holding({ url: 'http://127.0.0.1:9', headers: { a: 'x\ny' } }), /ops\.headers\.a: .*HTTP does not allow/],
  [
    holding({ url: 'http://127.0.0.1:9', headers: { a: '${NOT_SET_HERE}' } }),
    /ops\.headers\.a: It uses \$\{NOT_SET_HERE\}/,
  ],
  [holding({ url: 'http://127.0.0.1:9', headers: { Connection: 'close' } }), /headers\.Connection: The gateway sets/],
  [holding({ command: 'x', args: ['${input:key}'] }), /ops\.args\.0: .*cannot ask for input/],
  [holding({ command: 'x', disabled: 'true' }), /ops\.disabled: It must be true or false/],
  [holding({ command: 'x', Disabled: true }), /ops\.Disabled: It must be written "disabled"/],
  [holding({ url: 'http://127.0.0.1:9', header: {} }), /ops\.header: It must be written "headers"/],
  [holding({ command: 'x', excludeTools: ['shell'] }), /ops\.excludeTools: .*"deny_tools"/],
  [holding({ command: 'x', includeTools: [] }), /ops\.includeTools: .*"allow_tools"/],
  ['{"mcpServers": {}, "servers": {}}', /: servers: Move its entries/],
  [Buffer.from(CLEAN, 'latin1'), / cannot be read: .*utf-8/],
  [holding({ url: 'http://127.0.0.1:9', headers: { a: 'Bearer\u00a0x' } }), /headers\.a: .*printable ASCII/],
  [holding({ command: 'x', env: 5 }), /ops\.env: It must be an object/],
  ['{"mcpServers": 5}', /: mcpServers: It must be an object/],
  [holding({ command: 'x', args: 'a b' }), /ops\.args: It must be a list/],
  [holding({ command: 'x', pinTools: 'no' }), /ops\.pinTools: It must be true or false/],
])('names the file and the field of %j', (content, message) => {
  expect(() => read(content)).toThrow(new RegExp(`mcp\\.json.*${message.source}`));
});

it('does not start with a file that is missing', async () => {
  const ended = await cli(['serve', '--mcp', 'none.json'], { env: { BRIDGE_PORT: '0', BRIDGE_PROXY_PORT: 'off' } });
  expect(ended).toMatchObject({ code: 1, stderr: expect.stringMatching(/^none\.json cannot be read/) });
});
