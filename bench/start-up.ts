// How long the command takes to start: `serve` until it is ready, and `hook` for one call. With a folder as its argument,
// the hook is beside cc-safety-net's, installed there. The programs take turns, so that all meet the same load.
import { type ChildProcess, execFileSync, spawn, spawnSync } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { createInterface } from 'node:readline';
import { fileURLToPath } from 'node:url';
import { DecisionClient } from '../src/adapters/agents/client.js';
import { HOOK_PATH } from '../src/adapters/agents/hooks/replies.js';

const MAIN = fileURLToPath(new URL('../src/cli/main.js', import.meta.url));
const ROUNDS = 40;
const STARTS = 7;

const peers = process.argv[2];
const cwd = mkdtempSync(join(tmpdir(), 'bridge-bench-'));
const SERVICE = { BRIDGE_STORE: 'service.db', BRIDGE_PORT: '0', BRIDGE_PROXY_PORT: '0' };

const command = (args: string[], env = {}): string =>
  execFileSync(process.execPath, [MAIN, ...args], { cwd, env: { HOME: cwd, ...env }, encoding: 'utf8', stdio: 'pipe' });

const event = (): string =>
  JSON.stringify({
    session_id: 'bench',
    cwd,
    hook_event_name: 'PreToolUse',
    tool_name: 'Bash',
    tool_input: { command: 'git status && npm test' },
    tool_use_id: randomUUID(),
  });

/** Throws unless the program allows the call, as a failure could be quicker. */
const program =
  (args: string[], env = {}) =>
  (): void => {
    const run = spawnSync(process.execPath, args, { cwd, env: { HOME: cwd, ...env }, input: event(), encoding: 'utf8' });
    if (run.status !== 0 || run.stdout !== '') throw new Error(`${args.join(' ')} gave ${run.stdout}${run.stderr}`);
  };

async function startService(): Promise<{ child: ChildProcess; url: string }> {
  const child = spawn(process.execPath, [MAIN, 'serve'], { cwd, env: SERVICE, stdio: ['ignore', 'pipe', 'inherit'] });
  let url = '';
  for await (const line of createInterface({ input: child.stdout })) {
    const { event, port } = JSON.parse(line) as { event: string; port: number };
    if (event === 'listening') url = `http://127.0.0.1:${port}`;
    if (event !== 'ready') continue;
    child.stdout.resume();
    return { child, url };
  }
  throw new Error('The service ended before it was ready.');
}

async function stop({ child }: { child: ChildProcess }): Promise<void> {
  child.kill();
  await once(child, 'exit');
}

type Works = Record<string, () => unknown>;

/** Prints each one's median and least time, and their ratios to those of the first. */
async function compare(rounds: number, works: Works, after?: () => Promise<unknown>): Promise<void> {
  const times = Object.values(works).map((): number[] => []);
  for (let round = 0; round < rounds; round++) {
    for (const [at, work] of Object.values(works).entries()) {
      const start = performance.now();
      await work();
      times[at]!.push(performance.now() - start);
    }
    await after?.();
  }
  const figures = times.map((each) => each.sort((a, b) => a - b)).map((each) => [each[rounds >> 1]!, each[0]!]);
  for (const [at, name] of Object.keys(works).entries()) {
    const cells = figures[at]!.map((ms, kind) => `${ms.toFixed(1)} ms, ${(ms / figures[0]![kind]!).toFixed(2)}×`);
    console.log(`| ${name} | ${cells.join(' | ')} |`);
  }
}

const bareNode = { 'A bare Node start': program(['-e', '']) };

command(['init']);
const { key } = JSON.parse(command(['keys', 'create', 'bench', '--role', 'agent', '--json'], SERVICE)) as { key: string };
let service = await startService();
try {
  console.log('| Work | Median | Least |\n| --- | --- | --- |');
  const client = new DecisionClient({ url: service.url, key });
  const peer = peers && resolve(peers, 'node_modules/cc-safety-net/dist/bin/cc-safety-net.js');
  await compare(ROUNDS, {
    ...(peer && { "cc-safety-net's hook": program([peer, 'hook', '--claude-code']) }),
    ...bareNode,
    '`hook`, connected': program([MAIN, 'hook'], { BRIDGE_URL: service.url, BRIDGE_AGENT_KEY: key }),
    '`hook`, with local rules': program([MAIN, 'hook']),
    async 'The HTTP hook'() {
      const reply = await client.request(HOOK_PATH, event());
      if (Object.keys(reply).length > 0) throw new Error(`The HTTP hook gave ${JSON.stringify(reply)}`);
    },
  });
  await stop(service);
  const untilReady = async (): Promise<unknown> => (service = await startService());
  await compare(STARTS, { ...bareNode, '`serve`, until it is ready': untilReady }, () => stop(service));
} finally {
  service.child.kill();
  rmSync(cwd, { recursive: true });
}
