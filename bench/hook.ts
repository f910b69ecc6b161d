// What one tool call costs a coding agent, through each kind of hook. With a folder as its argument, they are beside
// cc-safety-net's hook, installed there. The programs take turns, so that all meet the same load.
import { spawnSync } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { DecisionClient } from '../src/adapters/agents/client.js';
import { HOOK_PATH } from '../src/adapters/agents/hooks/replies.js';
import { MAIN, runCommand, startDecider } from './support/decider.js';

const ROUNDS = Number(process.env.BENCH_ROUNDS ?? 40);
/** The first start of the local hook saves its code cache, and a service compiles its code as it goes. */
const WARM_UP = { rounds: 2, requests: 200 };

const cwd = mkdtempSync(join(tmpdir(), 'bridge-bench-'));

const event = (): string =>
  JSON.stringify({
    session_id: 'bench',
    cwd,
    hook_event_name: 'PreToolUse',
    tool_name: 'Bash',
    tool_input: { command: 'git status && npm test' },
    tool_use_id: randomUUID(),
  });

interface Cost {
  readonly wallMs: number;
  readonly cpuMs: number;
}

/** Only a shell can tell a child's CPU time. This throws unless the call is allowed, as a failure could be quicker. */
function run(args: string[], variables = {}): Cost {
  const env = { HOME: cwd, TIMEFORMAT: '%3R %3U %3S', ...variables };
  const line = ['--norc', '-c', 'time "$@"', 'bash', process.execPath, ...args];
  const { status, stdout, stderr } = spawnSync('bash', line, { cwd, env, input: event(), encoding: 'utf8' });
  const times = /^(\S+) (\S+) (\S+)\n$/.exec(stderr);
  if (status !== 0 || stdout !== '' || !times) throw new Error(`${args.join(' ')} gave ${stdout}${stderr}`);
  return { wallMs: Number(times[1]) * 1000, cpuMs: (Number(times[2]) + Number(times[3])) * 1000 };
}

runCommand(['init', '--no-hooks'], { HOME: cwd }, cwd);
const bridge = await startDecider(join(cwd, '.intutic/sops'));
const client = new DecisionClient(bridge);

async function overHttp(): Promise<Cost> {
  const start = performance.now();
  const reply = await client.request(HOOK_PATH, event());
  if (Object.keys(reply).length > 0) throw new Error(`The HTTP hook gave ${JSON.stringify(reply)}`);
  return { wallMs: performance.now() - start, cpuMs: 0 };
}

type Work = () => Cost | Promise<Cost>;

const withService =
  (work: Work): Work =>
  async () => {
    const before = await bridge.cpuMs();
    const { wallMs, cpuMs } = await work();
    return { wallMs, cpuMs: cpuMs + (await bridge.cpuMs()) - before };
  };

const peer = process.argv[2] && resolve(process.argv[2], 'node_modules/cc-safety-net/dist/bin/cc-safety-net.js');
const works: Record<string, Work> = {
  ...(peer && { "cc-safety-net's hook": () => run([peer, 'hook', '--claude-code']) }),
  'A bare Node start': () => run(['-e', '']),
  '`hook`, connected': withService(() => run([MAIN, 'hook'], { BRIDGE_URL: bridge.url, BRIDGE_AGENT_KEY: bridge.key })),
  '`hook`, with local rules': () => run([MAIN, 'hook']),
  'The HTTP hook': withService(overHttp),
};

const median = (costs: Cost[], kind: keyof Cost): number =>
  costs.map((cost) => cost[kind]).sort((a, b) => a - b)[costs.length >> 1]!;

try {
  for (let sent = 0; sent < WARM_UP.requests; sent++) await overHttp();
  const rows = Object.entries(works).map(([name, work]) => ({ name, work, costs: [] as Cost[] }));
  for (let round = -WARM_UP.rounds; round < ROUNDS; round++) {
    for (const { work, costs } of rows) {
      const cost = await work();
      if (round >= 0) costs.push(cost);
    }
  }
  console.log("| One call | Median time | Median CPU time, with the service's |\n| --- | --- | --- |");
  for (const { name, costs } of rows) {
    const cells = (['wallMs', 'cpuMs'] as const).map(
      (kind) =>
        `${median(costs, kind).toFixed(1)} ms, ${(median(costs, kind) / median(rows[0]!.costs, kind)).toFixed(2)}×`,
    );
    console.log(`| ${name} | ${cells.join(' | ')} |`);
  }
} finally {
  await bridge.stop();
  rmSync(cwd, { recursive: true });
}
