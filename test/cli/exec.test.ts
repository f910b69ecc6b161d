import { join } from 'node:path';
import { describe, expect, it } from '@jest/globals';
import { cli, eventually, scratch, startCli } from '../support/cli.js';

const PROXY = 'http://127.0.0.1:5000';
const project = (more = '') => scratch({ '.env.intutic': `export INTUTIC_PROXY_URL="${PROXY}"\n${more}`, 'app/x': '' });
const node = (script, ...args) => ['exec', '--', process.execPath, '-e', script, '--', ...args];
const seen = async (options) =>
  JSON.parse((await cli(node('console.log(JSON.stringify(process.env))'), options)).stdout);

describe('exec', () => {
  it('names the providers that it cannot route, and runs the command all the same', async () => {
    const env = {
      GROQ_API_KEY: 'gsk_1',
      CLAUDE_CODE_USE_BEDROCK: '1',
      CLAUDE_CODE_USE_VERTEX: '0',
      OPENAI_API_KEY: 'k',
    };
    expect(await cli(node('console.log(1)'), { cwd: project(), env })).toEqual({
      code: 0,
      stdout: '1\n',
      stderr: expect.stringMatching(/^exec cannot route Amazon Bedrock \(\w+\), Groq \(GROQ_API_KEY\)\. .*\n$/),
    });
  });

  it("gives the nearest file's variables, and leaves the client its own keys", async () => {
    const cwd = join(project('INTUTIC_SOP_COUNT=3\r\nOPENAI_API_KEY=file\nEXTRA="$(id)" # as text\n'), 'app');
    const env = { OPENAI_API_KEY: 'mine', INTUTIC_API_KEY: 'vk_1', OPENAI_BASE_URL: 'http://127.0.0.1:9' };
    const variables = await seen({ cwd, env });
    expect(variables).toMatchObject({
      ANTHROPIC_BASE_URL: PROXY,
      OPENAI_BASE_URL: `${PROXY}/v1`,
      OPENAI_API_BASE: `${PROXY}/v1`,
      OPENAI_HOST: PROXY,
      INTUTIC_SOP_COUNT: '3',
      OPENAI_API_KEY: 'mine',
      EXTRA: '$(id)',
    });
    expect(variables).not.toHaveProperty('ANTHROPIC_API_KEY');
  });

  it("gives a virtual key in place of the providers' keys, and none that the proxy holds", async () => {
    const env = { OPENAI_API_KEY: 'sk-mine', BRIDGE_ANTHROPIC_API_KEY: 'sk-held' };
    const variables = await seen({ cwd: project('BRIDGE_PROXY_KEY=vk_1'), env });
    expect(variables).toMatchObject({ OPENAI_API_KEY: 'vk_1', ANTHROPIC_API_KEY: 'vk_1', GEMINI_API_KEY: 'vk_1' });
    expect(JSON.stringify(variables)).not.toMatch(/sk-(mine|held)/);
  });

  it("unsets the providers' other key variables, which a virtual key must not go into", async () => {
    const env = { ANTHROPIC_AUTH_TOKEN: 'sk-mine', GOOGLE_GENERATIVE_AI_API_KEY: 'sk-mine', GOOGLE_API_KEY: 'sk-mine' };
    expect(JSON.stringify(await seen({ cwd: project('BRIDGE_PROXY_KEY=vk_1'), env }))).not.toContain('sk-mine');
    expect(await seen({ cwd: project(), env })).toMatchObject(env);
  });

  it('passes on nothing with which an agent could approve its own calls', async () => {
    const names = [
      'BRIDGE_KEY',
      'BRIDGE_TOKEN',
      'BRIDGE_SIGNING_KEY',
      'BRIDGE_STORE',
      'BRIDGE_WEBHOOK_URL',
      'BRIDGE_WEBHOOK_SECRET',
    ];
    const env = Object.fromEntries(names.map((name) => [name, 'of-the-operator']));
    expect(JSON.stringify(await seen({ cwd: project(), env }))).not.toContain('of-the-operator');
  });

  it('makes do with INTUTIC_PROXY_URL, and without it says to run init', async () => {
    expect(await seen({ env: { INTUTIC_PROXY_URL: `${PROXY}/v1` } })).toMatchObject({ ANTHROPIC_BASE_URL: PROXY });
    expect(await cli(node(''))).toMatchObject({ code: 1, stderr: expect.stringContaining('trueforge-bridge init') });
  });

  it('passes on arguments untouched, input and the exit code', async () => {
    const args = ['$HOME; echo *', '--help', '--', ''];
    const script =
      'console.log(JSON.stringify([process.argv.slice(1), fs.readFileSync(0, "utf8")])); process.exitCode = 7';
    const { code, stdout } = await cli(node(script, ...args), { cwd: project(), stdin: 'in' });
    expect([code, JSON.parse(stdout)]).toEqual([7, [args, 'in']]);
  });

  it.each(['no-such-command', 'echo a && echo b', './app/x', './app/x/y'])('gives 127 for %s', async (command) => {
    const result = await cli(['exec', '--', command], { cwd: project() });
    expect(result).toEqual({ code: 127, stdout: '', stderr: expect.stringContaining(`Cannot start ${command}`) });
  });

  it.each([
    ['SIGTERM', 'process.on("SIGTERM", () => process.exit(5))', 5],
    ['SIGINT', 'process.on("SIGINT", () => process.exit(6))', 6],
    ['SIGHUP', '', 'SIGHUP'],
  ])('passes on %s and ends as the command does', async (signal, handler, end) => {
    const running = startCli(node(`${handler}; setTimeout(() => {}, 60000); console.log("up")`), { cwd: project() });
    await eventually(() => expect(running.stdout).toBe('up\n'));
    running.child.kill(signal);
    expect(await running.exited).toBe(end);
  });
});
