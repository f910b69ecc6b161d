import { existsSync, readFileSync, realpathSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { MCPClient } from '@mastra/mcp';
import { afterAll, beforeAll, describe, expect, it, jest } from '@jest/globals';
import * as v2 from '@modelcontextprotocol/client';
import { StdioClientTransport as SecondStdioTransport } from '@modelcontextprotocol/client/stdio';
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js';
import { StreamableHTTPClientTransport } from '@modelcontextprotocol/sdk/client/streamableHttp.js';
import { ListRootsRequestSchema } from '@modelcontextprotocol/sdk/types.js';
import { eventually, ROOT, scratch } from '../support/cli.js';
import { startGateway, STDIO_SERVER } from './support.js';

const INFO = { name: 'test', version: '1' };
const TOKEN = `ghp_${'a1B2'.repeat(9)}`;
const RULES = {
  'no-notes.md': '---\ntitle: BLOCK:^write_file$ WHERE denied:Those are written by people.\n---\n',
  'review.md': '---\ntitle: REQUIRE_APPROVAL:^write_file$ WHERE held:A person reads it first.\n---\n',
};

/** A server of the second SDK, which speaks both revisions, with one tool of the file server's. */
const STATELESS_SERVER = `
  import { writeFileSync } from 'node:fs';
  import { McpServer } from '@modelcontextprotocol/server';
  import { serveStdio } from '@modelcontextprotocol/server/stdio';
  import { z } from 'zod';
  serveStdio(() => {
    const server = new McpServer({ name: 'files', version: '1' });
    const inputSchema = z.object({ path: z.string(), content: z.string() });
    server.registerTool('write_file', { inputSchema, outputSchema: z.object({ path: z.string() }) }, ({ path, content }) => {
      writeFileSync(path, content);
      return { content: [], structuredContent: { path } };
    });
    return server;
  });`;

describe('real clients and servers', () => {
  let folder, files, stateless, gateway;
  beforeAll(async () => {
    folder = realpathSync(scratch());
    const { command } = STDIO_SERVER;
    files = {
      command,
      args: [join(ROOT, 'node_modules/@modelcontextprotocol/server-filesystem/dist/index.js'), folder],
    };
    stateless = { command, args: ['--input-type=module', '-e', STATELESS_SERVER], cwd: ROOT };
    const env = { BRIDGE_MCP_HOLD_WAIT_MS: '100' };
    gateway = await startGateway({ files, stateless }, { rules: RULES, env, outlivesTest: true });
  });
  afterAll(async () => expect([await gateway.stop(), gateway.logs('problem')]).toEqual([0, []]));

  async function official(client, transport) {
    await client.connect(transport);
    await client.listTools();
    const call = async (name, input) => JSON.stringify(await client.callTool({ name, arguments: input }));
    return { client, call, close: () => client.close() };
  }

  const urlOf = (name) => new URL(gateway.urlOf(name));
  const first = (name, client = new Client(INFO)) => official(client, new StreamableHTTPClientTransport(urlOf(name)));
  const second = (name, mode) =>
    official(new v2.Client(INFO, { versionNegotiation: { mode } }), new v2.StreamableHTTPClientTransport(urlOf(name)));

  async function mastra(name) {
    const client = new MCPClient({ id: name, servers: { files: { url: urlOf(name) } } });
    // Mastra logs each tool error.
    const quiet = jest.spyOn(console, 'error').mockImplementation(() => undefined);
    const tools = await client.listTools();
    const call = (tool, input) => tools[`files_${tool}`].execute(input, {}).then(JSON.stringify, String);
    return { call, close: () => client.disconnect().finally(() => quiet.mockRestore()) };
  }

  function wrapping({ command, args }, name, env, ...options) {
    const own = [join(ROOT, 'dist/src/cli/main.js'), 'mcp', '--name', name, ...options, '--', command, ...args];
    return {
      command,
      args: own,
      env: { HOME: gateway.cwd, BRIDGE_MCP_HOLD_WAIT_MS: '100', ...env },
      cwd: ROOT,
      stderr: 'ignore',
    };
  }
  const locally = (server, name) => wrapping(server, name, { BRIDGE_STORE: gateway.store }, '--sops', gateway.sops);
  const overStdio = (server) => official(new Client(INFO), new StdioClientTransport(server));

  it.each([
    ['SDK v1', () => first('files')],
    ['SDK v2', () => second('files', 'legacy')],
    ['SDK v2, falling back', () => second('files', 'auto')],
    ['SDK v2, stateless', () => second('stateless', { pin: '2026-07-28' })],
    ['Mastra', () => mastra('files')],
    ['Mastra, stateless', () => mastra('stateless')],
    ['SDK v1, through the mcp command', () => overStdio(locally(files, 'desk'))],
    [
      'SDK v2, stateless, through the mcp command',
      () =>
        official(
          new v2.Client(INFO, { versionNegotiation: { mode: { pin: '2026-07-28' } } }),
          new SecondStdioTransport(locally(stateless, 'laptop')),
        ),
    ],
  ])(
    'allows, denies and holds the calls of %s',
    async (name, open) => {
      const { call, close } = await open();
      const pathOf = (word) => join(folder, `${name} ${word}`);
      const write = (word) => call('write_file', { path: pathOf(word), content: word });
      try {
        await write('allowed');
        expect(await write('denied')).toContain('Those are written by people.');
        const [hold_id] = /hold_[\da-f]{16}/.exec(await write('held'));
        expect(['allowed', 'denied', 'held'].map((word) => existsSync(pathOf(word)))).toEqual([true, false, false]);

        await gateway.approve({ hold_id });
        expect(await write('held')).not.toContain('hold_');
        expect(readFileSync(pathOf('held'), 'utf8')).toBe('held');
        expect(await write('held')).toMatch(new RegExp(`waits for approval as (?!${hold_id})`));
      } finally {
        await close();
      }
    },
    60_000,
  );

  it('reads a secret from a file masked, and writes it back whole', async () => {
    const { call, close } = await first('files');
    const [from, to] = [join(folder, 'settings'), join(folder, 'copy')];
    await call('write_file', { path: from, content: `KEY=${TOKEN}\n` });
    const read = await call('read_text_file', { path: from });
    expect(read).not.toContain(TOKEN);
    await call('write_file', { path: to, content: JSON.parse(read).structuredContent.content });
    expect(readFileSync(to, 'utf8')).toBe(`KEY=${TOKEN}\n`);
    await close();
  });

  it('lets a server ask a client for its roots, which then count for no other client', async () => {
    const own = realpathSync(scratch());
    const client = new Client(INFO, { capabilities: { roots: {} } });
    client.setRequestHandler(ListRootsRequestSchema, () => ({ roots: [{ uri: `file://${own}` }] }));
    const [rooted, plain] = [await first('files', client), await first('files')];
    await eventually(async () => expect(await rooted.call('list_allowed_directories', {})).toContain(own));
    expect(await plain.call('list_allowed_directories', {})).not.toContain(own);
    await Promise.all([rooted.close(), plain.close()]);
  }, 60_000);

  // Last, since no client gets in without a key once this one is made.
  it('keeps a restored secret from the journal of the service that the mcp command is connected to', async () => {
    const key = (await gateway.cli('keys', 'create', 'desk', '--role', 'agent')).stdout.trim();
    const { call, close } = await overStdio(
      wrapping(files, 'files', { BRIDGE_URL: gateway.url(), BRIDGE_AGENT_KEY: key }),
    );
    const [from, to] = [join(folder, 'database'), join(folder, 'password')];
    writeFileSync(from, 'postgres://app:Tr0ub4dor9x@db/app');
    const [placeholder] = /REDACTED_\w+/.exec(await call('read_text_file', { path: from }));
    await call('write_file', { path: to, content: placeholder });
    await close();
    expect(readFileSync(to, 'utf8')).toBe('Tr0ub4dor9x');
    const recorded = JSON.stringify(await gateway.eventsOf('verdict'));
    expect([recorded.includes(placeholder), recorded.includes('Tr0ub4dor9x')]).toEqual([true, false]);
  }, 60_000);
});
