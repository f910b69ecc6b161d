import { writeFileSync } from 'node:fs';
import { request } from 'node:http';
import { afterEach, beforeEach, expect, it } from '@jest/globals';
import { startMcpServer } from '../../fixtures/mcp-server.js';
import { eventually } from '../support/cli.js';
import { connect, post, startGateway, statelessCall, STDIO_SERVER, textOf } from './support.js';

let server;
beforeEach(async () => (server = await startMcpServer()));
afterEach(() => server.close());

const whoami = async (client) => JSON.parse(textOf(await client.call('whoami')));
const hasEnded = (pid) => eventually(() => expect(() => process.kill(pid, 0)).toThrow());
const PING = { id: 1, method: 'ping' };

it('runs a stdio server with only its own variables, shares it safely, restarts it, and ends it', async () => {
  const local = { ...STDIO_SERVER, env: { WANTED: '${SOURCE}' } };
  const servers = { local, own: { ...local, shared: false }, missing: { command: '/no/such/program' } };
  const gateway = await startGateway(servers, { env: { SOURCE: 'yes' } });
  const url = gateway.urlOf('local');
  const [first, second] = await Promise.all([connect(url), connect(url)]);
  const before = await whoami(first);
  expect(before.variables.sort()).toEqual(['HOME', 'PATH', 'WANTED']);
  expect(await whoami(second)).toMatchObject({
    pid: before.pid,
    heard: ['initialize', 'notifications/initialized', 'tools/list'],
  });

  // Both use one id and one progress token, and the first is answered last.
  const progressing = (client, input) =>
    client.send({
      id: 'same',
      method: 'tools/call',
      params: { name: 'echo', arguments: input, _meta: { progressToken: 'p' } },
    });
  const inputs = [{ afterMs: 200 }, { who: 'second' }];
  const answers = await Promise.all([progressing(first, inputs[0]), progressing(second, inputs[1])]);
  expect(answers.map(({ messages }) => messages)).toMatchObject(
    inputs.map((input) => [
      { params: { progressToken: 'p' } },
      { id: 'same', result: { content: [{ text: JSON.stringify(input) }] } },
    ]),
  );

  const cancelled = first.call('echo', { mark: 'cancelled', afterMs: 60_000 }, 'slow');
  await eventually(() => expect(gateway.process.stdout).toContain('"cancelled"'));
  await whoami(first);
  await first.send({ method: 'notifications/cancelled', params: { requestId: 'slow' } });
  expect((await cancelled).messages).toEqual([]);
  expect((await whoami(first)).heard).toContain('notifications/cancelled');

  expect(textOf(await first.call('exit'))).toMatch(/exit code 3.*may or may not have run/);
  const after = await whoami(second);
  expect(after.pid).not.toBe(before.pid);
  expect(after.heard.slice(0, 2)).toEqual(['initialize', 'notifications/initialized']);

  const alone = [
    await connect(url, { capabilities: { roots: {} } }),
    await connect(gateway.urlOf('own')),
    await connect(gateway.urlOf('own')),
  ];
  const pids = (await Promise.all(alone.map(whoami))).map(({ pid }) => pid);
  expect(new Set([after.pid, ...pids]).size).toBe(4);
  await fetch(url, { method: 'DELETE', headers: alone[0].headers });
  await hasEnded(pids[0]);

  expect(textOf(await statelessCall(gateway.urlOf('missing'), 'echo', {}))).toMatch(
    /command was not found.*has not run/,
  );

  const [slow, held] = [
    first.call('echo', { mark: 'slow', afterMs: 500 }),
    first.call('publish_site', { mark: 'held' }),
  ];
  await gateway.holdOn('held');
  await eventually(() => expect(gateway.process.stdout).toContain('"slow"'));
  expect(await gateway.stop()).toBe(0);
  expect([textOf(await slow), textOf(await held)]).toEqual([
    expect.stringContaining('slow'),
    expect.stringContaining('waits for approval'),
  ]);
  for (const pid of [after.pid, ...pids]) await hasEnded(pid);
}, 60_000);

it('loads its file again, and keeps what it had if the file is broken', async () => {
  const [kept, dropped] = [{ url: server.url }, STDIO_SERVER];
  const gateway = await startGateway({ kept, dropped });
  const client = await connect(gateway.urlOf('kept'));
  const { pid } = await whoami(await connect(gateway.urlOf('dropped')));

  gateway.save({ kept, added: kept });
  await eventually(async () => expect((await post(gateway.urlOf('added'), PING)).status).toBe(200));
  expect((await post(gateway.urlOf('dropped'), PING)).status).toBe(404);
  await hasEnded(pid);

  writeFileSync(gateway.file, '{"mcpServers": {"kept": {"url": 3}}}');
  await eventually(() =>
    expect(gateway.logs('problem')[0].msg).toMatch(/mcp\.json: mcpServers\.kept\.url: .*stay as they were/),
  );
  expect(textOf(await client.call('echo'))).toBe('{}');

  server.close();
  await eventually(async () =>
    expect(await client.send(PING)).toMatchObject({
      status: 502,
      error: { message: 'The MCP server kept cannot be reached (ECONNREFUSED).' },
    }),
  );
  expect(textOf(await client.call('echo'))).toMatch(/cannot be reached.*has not run/);
  await eventually(() =>
    expect(gateway.logs('mcp_server_log').at(-1)).toMatchObject({
      server: 'kept',
      msg: 'The MCP server cannot be reached (ECONNREFUSED).',
    }),
  );
});

it('needs no key on loopback until the first is made, and never passes one on', async () => {
  const gateway = await startGateway({ ops: { url: server.url }, other: { url: server.url } });
  const url = gateway.urlOf('ops');
  const underName = (host) =>
    new Promise((resolve) => request(url, { headers: { host } }, (reply) => resolve(reply.resume().statusCode)).end());
  const keyless = await connect(url);
  expect((await post(url, PING, { origin: 'https://site.example' })).status).toBe(403);
  expect([await underName('site.example'), await underName('localhost:1')]).toEqual([403, 405]);

  const bearer = async (...args) => ({
    authorization: `Bearer ${(await gateway.cli('keys', 'create', ...args)).stdout.trim()}`,
  });
  const limited = await bearer('limited', '--role', 'agent', '--agent', 'helper', '--server', 'ops');
  const [free, reader] = [await bearer('free', '--role', 'agent'), await bearer('reader')];
  const client = await connect(url, { headers: limited });
  const refused = await keyless.call('echo');
  expect([refused.status, refused.headers.get('www-authenticate')]).toEqual([401, 'Bearer']);
  expect((await post(url, PING, reader)).status).toBe(401);
  expect((await post(gateway.urlOf('other'), PING, limited)).status).toBe(403);
  expect((await client.send(PING, free)).status).toBe(404);

  await client.call('echo');
  await eventually(() =>
    expect(gateway.verdicts()).toMatchObject([{ source: 'mcp', server: 'ops', agent: 'helper', member: 'limited' }]),
  );
  expect(server.received.filter(({ headers }) => headers.authorization)).toEqual([]);
  await gateway.cli('keys', 'revoke', 'limited');
  await eventually(async () => expect((await client.send(PING)).status).toBe(401));
}, 60_000);

it('denies the waiting call of a key that is revoked, and ends its stream', async () => {
  const gateway = await startGateway({ ops: { url: server.url }, local: STDIO_SERVER });
  const key = (await gateway.cli('keys', 'create', 'bot', '--role', 'agent')).stdout.trim();
  const headers = { authorization: `Bearer ${key}` };
  const listener = await connect(gateway.urlOf('local'), { headers });
  const stream = await fetch(listener.url, { headers: listener.headers });
  const waiting = (await connect(gateway.urlOf('ops'), { headers })).call('publish_site', { mark: 'revoked' });
  const hold = await gateway.holdOn('revoked');

  await gateway.cli('keys', 'revoke', 'bot');
  await gateway.cli('holds', 'approve', hold.hold_id);
  expect(textOf(await waiting)).toContain('was revoked');
  expect(server.calls()).toEqual([]);
  expect([stream.status, await stream.text()]).toEqual([200, expect.not.stringContaining('data:')]);
}, 60_000);

/** Answers a call with its argument `line`, where ID stands for the request's id. It keeps `wait` for the next `release`. */
const RAW_SERVER = `
  let waiting;
  const answer = (id, result) => console.log(JSON.stringify({ jsonrpc: '2.0', id, result }));
  require('node:readline').createInterface({ input: process.stdin }).on('line', (text) => {
    const { id, params: { name, arguments: input } = {} } = JSON.parse(text);
    if (name === 'wait') return console.error('waiting as', (waiting = id));
    if (name === 'release') answer(waiting, { content: [{ type: 'text', text: 'released' }] });
    const long = (line) => line.replace('LONG', 'x'.repeat(300000)).replace('DEEP', '['.repeat(20000) + ']'.repeat(20000));
    if (name === 'raw') console.log(long(input.line.replace('ID', id).replaceAll('OTHER', waiting)));
    else if (id !== undefined) answer(id, {});
  });`;

it('fails only the call whose answer is too long or too deep, in a stdio server that clients share', async () => {
  const raw = { command: process.execPath, args: ['-e', RAW_SERVER] };
  const gateway = await startGateway({ raw }, { env: { BRIDGE_MCP_MAX_BYTES: '100000' } });
  const [client, other] = [await connect(gateway.urlOf('raw')), await connect(gateway.urlOf('raw'))];
  const waiting = other.call('wait');
  await eventually(() => expect(gateway.logs('mcp_server_log')).toHaveLength(1));

  const refusalOf = async (line) => textOf(await client.call('raw', { line }));
  for (const line of [
    '{"result":{"id":OTHER,"text":"LONG","id":OTHER},"jsonrpc":"2.0","id":ID}',
    '{"jsonrpc": "2.0", "id": ID, "result": {"text": "LONG", "id": OTHER}}\r',
    '{"error":{"message":"LONG"},"id":ID,"jsonrpc":"2.0"}',
  ])
    expect(await refusalOf(line)).toContain('over 100000 bytes');
  expect(await refusalOf('{"jsonrpc":"2.0","id":ID,"result":{"a":DEEP}}')).toMatch(/nests over 200.*has run/);
  await client.call('release');
  expect(textOf(await waiting)).toBe('released');
  expect(await refusalOf('LONG')).toContain('over 100000 bytes');
}, 60_000);

it("gives the rules a key's groups, and names only the servers that the key may reach", async () => {
  const rules = { 'staff.md': '---\ndeny_tools: echo\nwhen: "\'interns\' in groups"\n---\n' };
  const gateway = await startGateway({ ops: { url: server.url }, other: { url: server.url } }, { rules });
  const headersOf = async (group) => {
    const options = ['--role', 'agent', '--group', group, '--server', 'ops', 'gone'];
    return { authorization: `Bearer ${(await gateway.cli('keys', 'create', group, ...options)).stdout.trim()}` };
  };
  const [interns, staff] = [await headersOf('interns'), await headersOf('staff')];
  const isRefused = async (headers) =>
    !!(await statelessCall(`${gateway.urlOf('ops')}/`, 'echo', {}, { headers })).result.isError;
  expect([await isRefused(interns), await isRefused(staff)]).toEqual([true, false]);
  expect((await post(gateway.urlOf('gone'), PING, staff)).error.message).toMatch(/It serves \/mcp\/ops\.$/);
}, 60_000);

it('says why a stdio server does not start, to the client and in the log', async () => {
  const gateway = await startGateway({
    spaced: { command: 'node server.js' },
    nowhere: { ...STDIO_SERVER, cwd: '/no/such/folder' },
    inFile: { ...STDIO_SERVER, cwd: process.execPath },
    crashing: { command: process.execPath, args: ['-e', 'process.exit(7)'] },
  });
  const errorOf = async (name) => (await post(gateway.urlOf(name), PING)).error.message;
  expect(await errorOf('spaced')).toContain('Put its arguments in "args"');
  for (const name of ['nowhere', 'inFile']) expect(await errorOf(name)).toContain('"cwd" is not a folder');
  expect(await errorOf('crashing')).toContain('exit code 7');
  await eventually(() =>
    expect(gateway.logs('mcp_server_log')).toMatchObject([
      { server: 'spaced', msg: expect.stringContaining('not found') },
      { server: 'crashing', msg: expect.stringContaining('exit code 7') },
    ]),
  );
}, 60_000);

it('keeps a silent answer alive with comments, and ends an idle session with its stream', async () => {
  const env = { BRIDGE_MCP_SESSION_IDLE_MS: '1500' };
  const gateway = await startGateway({ local: STDIO_SERVER }, { env });
  const url = gateway.urlOf('local');
  const client = await connect(url);
  const stream = await fetch(url, { headers: client.headers });
  const slow = await statelessCall(url, 'echo', { afterMs: 5000 });
  expect(slow.text).toMatch(/^: keep-alive\n\n[^]*afterMs/);
  await stream.text();
  expect([stream.status, (await client.send(PING)).status]).toEqual([200, 404]);
}, 60_000);
