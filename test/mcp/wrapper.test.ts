import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from '@jest/globals';
import { cli, jsonLines, scratch } from '../support/cli.js';
import { RULES } from '../support/daemon.js';
import { startServe } from '../support/serve.js';
import { STDIO_SERVER, textOf } from './support.js';

const line = (message) => `${JSON.stringify({ jsonrpc: '2.0', ...message })}\r\n`;
const call = (id, name, input = {}) => line({ id, method: 'tools/call', params: { name, arguments: input } });
const GREETING =
  line({ id: 0, method: 'initialize', params: { protocolVersion: '2025-06-18', capabilities: {} } }) +
  line({ method: 'notifications/initialized' });
const CALLS = call(1, 'echo', { afterMs: 300 }) + call(2, 'shell', { command: 'rm -rf x' }) + call(3, 'publish_site');

async function wrap(lines, options, ...args) {
  const { code, stdout, stderr } = await cli(['mcp', ...args, '--', STDIO_SERVER.command, ...STDIO_SERVER.args], {
    ...options,
    stdin: GREETING + lines,
  });
  expect([code, stderr]).toEqual([0, expect.not.stringContaining('Error')]);
  return Object.fromEntries(jsonLines(stdout).map((answer) => [answer.id, answer]));
}

function expectAllowDenyAndHold(answers) {
  expect([1, 2, 3].map((id) => textOf(answers[id]))).toEqual([
    '{"afterMs":300}',
    expect.stringContaining('Delete files one by one.'),
    expect.stringMatching(/waits for approval as hold_/),
  ]);
}

it('answers all that it had received when its stdin closes, by local rules and with the local store', async () => {
  const [cwd, sops] = [scratch(), scratch(RULES)];
  const env = { SERVER_KEY: 'x', BRIDGE_MCP_MAX_BYTES: '2000' };
  const answers = await wrap(
    `${CALLS}\n${'x'.repeat(3000)}\n${call('long', 'echo', { id: 1, text: 'x'.repeat(3000) })}${call(4, 'whoami').trim()}`,
    { cwd, env },
    '--sops',
    sops,
  );
  expectAllowDenyAndHold(answers);
  for (const id of ['null', 'long']) expect(answers[id].error.message).toContain('over 2000 bytes');
  const { pid, variables } = JSON.parse(textOf(answers[4]));
  expect(variables.sort()).toEqual(['HOME', 'PATH', 'SERVER_KEY']);
  expect(() => process.kill(pid, 0)).toThrow();

  const events = jsonLines((await cli(['log', '--all', '--json'], { cwd })).stdout);
  expect(
    events
      .filter(({ event }) => event === 'verdict')
      .map(({ server, decision }) => `${server} ${decision}`)
      .sort(),
  ).toEqual(['allow', 'allow', 'deny', 'hold'].map((decision) => `mcp-server ${decision}`));
  expect(events.filter(({ event }) => event === 'finished')).toMatchObject([{ ok: true }, { ok: true }]);

  // Its rules are on the record, and are not announced as those of a proxy that shares the store.
  expect(events.filter(({ event }) => event.startsWith('rule')).map(({ event }) => event)).toEqual(['rule_set']);

  const changed = await wrap(call(1, 'echo'), { cwd, env: { ECHO_DESCRIPTION: 'Other words.' } }, '--sops', sops);
  expect(textOf(changed[1])).toContain('has changed the tool echo');
  expect((await cli(['verify'], { cwd })).code).toBe(0);
}, 60_000);

it('keeps its journal beside a `.intutic/sops`, wherever the client starts it, unless BRIDGE_STORE names one', async () => {
  const [cwd, home] = [scratch(), scratch({ '.intutic/sops/quiet.md': '---\ndeny_tools: echo\n---\n' })];
  const sops = ['--sops', join(home, '.intutic/sops/')];
  await wrap(call(1, 'echo'), { cwd }, ...sops);
  expect([(await cli(['log'], { cwd: home })).stdout, readdirSync(cwd)]).toEqual([expect.stringContaining('DENY'), []]);

  await wrap(call(1, 'echo'), { cwd, env: { BRIDGE_STORE: 'own.db' } }, ...sops);
  expect(readdirSync(cwd)).toContain('own.db');
}, 60_000);

it('says so when it finds no rules, and outlives a message that nests too deeply', async () => {
  const deep = `{"jsonrpc":"2.0","id":1,"method":"ping","params":{"a":${'['.repeat(20_000)}${']'.repeat(20_000)}}}\n`;
  const { code, stdout, stderr } = await cli(['mcp', '--', STDIO_SERVER.command, ...STDIO_SERVER.args], {
    stdin: deep + line({ id: 2, method: 'ping' }),
  });
  expect([code, stderr]).toEqual([0, expect.stringContaining('No rules folder was found')]);
  expect(jsonLines(stdout)).toMatchObject([
    { id: 1, error: { message: 'The message nests over 200 levels.' } },
    { id: 2, result: {} },
  ]);
}, 60_000);

it('lets a service decide and record when it is connected, and runs nothing once that is gone', async () => {
  const serve = await startServe(undefined);
  const key = (await serve.cli('keys', 'create', 'desk', '--role', 'agent')).stdout.trim();
  const env = { BRIDGE_URL: serve.url(), BRIDGE_AGENT_KEY: key };
  expectAllowDenyAndHold(await wrap(CALLS, { env }, '--name', 'ops'));
  expect(serve.verdicts()).toMatchObject(Array(3).fill({ source: 'mcp', server: 'ops', member: 'desk' }));
  expect((await serve.api('/log?events=finished')).body.data).toMatchObject([{ ran: true, ok: true }]);

  await serve.stop();
  expect(textOf((await wrap(call(1, 'echo'), { env }))[1])).toContain('Cannot reach the bridge');
}, 60_000);
