import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { join } from 'node:path';
import { expect, it } from '@jest/globals';
import { freePort } from '../../fixtures/free-port.js';
import { eventually, LOOPBACK_ENV, ROOT, scratch } from '../support/cli.js';
import { newestLtsNode } from '../support/nodes.js';
import { connect, STDIO_SERVER } from './support.js';

// Node 22 changed how a corked response is written.
it('ends a streamed answer on the newest Node', async () => {
  const [port, cwd] = [
    await freePort(),
    scratch({ 'mcp.json': JSON.stringify({ mcpServers: { ops: STDIO_SERVER } }) }),
  ];
  const env = { ...LOOPBACK_ENV, HOME: cwd, BRIDGE_PORT: String(port), BRIDGE_PROXY_PORT: 'off' };
  const args = [join(ROOT, 'dist/src/cli/main.js'), 'serve', '--local', '--mcp', 'mcp.json'];
  const gateway = spawn(newestLtsNode(), args, { cwd, env, stdio: 'ignore' });
  const ended = once(gateway, 'exit');
  try {
    const client = await eventually(() => connect(`http://127.0.0.1:${port}/mcp/ops`));
    const { messages } = await client.send({
      id: 1,
      method: 'tools/call',
      params: { name: 'echo', _meta: { progressToken: 1 } },
    });
    expect(messages).toMatchObject([{ method: 'notifications/progress' }, { id: 1, result: {} }]);
  } finally {
    gateway.kill();
    await ended;
  }
}, 60_000);
