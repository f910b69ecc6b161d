import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { realpathSync, symlinkSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, it } from '@jest/globals';
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js';
import { StreamableHTTPClientTransport } from '@modelcontextprotocol/sdk/client/streamableHttp.js';
import { freePort } from '../../fixtures/free-port.js';
import { eventually, LOOPBACK_ENV, ROOT, scratch } from '../support/cli.js';
import { read } from './pages.js';

const page = read('docs/mcp.md');
const blockOf = (language, start = '') => new RegExp(`\`\`\`${language}\n(${start}.*?)\n\`\`\``, 's').exec(page)[1];

/** A folder with the page's files, where `npx` finds the server already installed and asks no registry. */
function home() {
  const cwd = realpathSync(
    scratch({
      [/Save this rule as `(.+?)`/.exec(page)[1]]: `${blockOf('md')}\n`,
      'mcp.json': blockOf('json'),
      '.npmrc': 'offline=true\nupdate-notifier=false\n',
      '.env': 'MODE=private',
      'notes.txt': 'Open to all.',
    }),
  );
  symlinkSync(join(ROOT, 'node_modules'), join(cwd, 'node_modules'));
  symlinkSync(join(ROOT, 'dist/src/cli/main.js'), join(cwd, 'trueforge-bridge'));
  const PATH = [cwd, dirname(process.execPath), process.env.PATH].join(':');
  return { cwd, env: { ...LOOPBACK_ENV, PATH, HOME: cwd } };
}

async function expectGoverned(transport) {
  const client = new Client({ name: 'test', version: '1' });
  const readFile = (path) => client.callTool({ name: 'read_text_file', arguments: { path } });
  try {
    await client.connect(transport);
    expect(await readFile('.env')).toEqual({ isError: true, content: [{ type: 'text', text: blockOf('text') }] });
    expect((await readFile('notes.txt')).content).toEqual([{ type: 'text', text: 'Open to all.' }]);
  } finally {
    await client.close();
  }
}

it('governs the file server as the guide to the MCP gateway shows', async () => {
  const { cwd, env } = home();
  const port = String(await freePort());
  const gateway = spawn('sh', ['-c', `exec ${blockOf('sh', 'trueforge-bridge serve')}`], {
    cwd,
    env: { ...env, BRIDGE_PORT: port, BRIDGE_PROXY_PORT: 'off' },
    stdio: ['ignore', 'pipe', 'ignore'],
  });
  const exited = once(gateway, 'close');
  let log = '';
  gateway.stdout.on('data', (text) => (log += text));
  try {
    await eventually(() => expect(log).toContain('"event":"ready"'));
    const url = /Point your client at `(.+?)`/.exec(page)[1].replace(':8795/', `:${port}/`);
    await expectGoverned(new StreamableHTTPClientTransport(new URL(url)));
  } finally {
    gateway.kill();
    await exited;
  }
}, 120_000);

it("wraps the file server with that page's command", async () => {
  const { cwd, env } = home();
  const line = blockOf('sh', 'trueforge-bridge mcp').replaceAll('/home/me', cwd);
  await expectGoverned(
    new StdioClientTransport({ command: 'sh', args: ['-c', `exec ${line}`], cwd, env, stderr: 'ignore' }),
  );
}, 120_000);
