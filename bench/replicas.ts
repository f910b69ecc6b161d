// How long pauses go unanswered when the leader of two replicas on a real PostgreSQL stops, dies or freezes.
import { type ChildProcess, spawn } from 'node:child_process';
import { once } from 'node:events';
import { tmpdir } from 'node:os';
import { createInterface } from 'node:readline';
import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import { startPostgres } from '../fixtures/postgres.js';
import { oneByOne, shell, startSimulator } from '../fixtures/simulator/index.js';

const ROUNDS = Number(process.argv[2] ?? 7);
const FAULTS = {
  'Stopped (SIGTERM)': 'SIGTERM',
  'Killed (SIGKILL)': 'SIGKILL',
  'Frozen (SIGSTOP)': 'SIGSTOP',
} as const;
const MAIN = fileURLToPath(new URL('../src/cli/main.js', import.meta.url));

interface Replica {
  readonly child: ChildProcess;
  logs(event: string): Promise<void>;
}

const postgres = await startPostgres({ durable: true });
const simulator = await startSimulator({ contract: 'new-turn', logRequests: false });
const children = new Set<ChildProcess>();
const env = {
  TRUEFORGE_BASE_URL: simulator.url,
  INTUTIC_CONTROL_PLANE_URL: 'http://127.0.0.1:9',
  BRIDGE_STORE: await postgres.newDatabase(),
  BRIDGE_TOKEN: 'a-token-for-the-benchmark',
  BRIDGE_PORT: '0',
};

async function startReplica(): Promise<Replica> {
  const child = spawn(process.execPath, [MAIN, 'run', '--local'], {
    cwd: tmpdir(),
    env,
    stdio: ['ignore', 'pipe', 'inherit'],
  });
  children.add(child);
  const lines = createInterface(child.stdout);
  const logs = (event: string): Promise<void> =>
    new Promise((resolve, reject) => {
      lines.on('line', (line) => line.includes(`"event":"${event}"`) && resolve());
      child.once('exit', () => reject(new Error(`A replica ended before it logged ${event}.`)));
    });
  await logs('ready');
  return { child, logs };
}

const spread = (ms: number[]): string => {
  const sorted = ms.toSorted((a, b) => a - b);
  return `${sorted[sorted.length >> 1]?.toFixed(0)} | ${sorted.at(-1)?.toFixed(0)}`;
};

try {
  let leader = await startReplica();
  console.log(
    '| The leader is | Standby leads: median (ms) | worst | A waiting pause is answered: median (ms) | worst |',
  );
  console.log('| --- | --- | --- | --- | --- |');
  for (const [fault, signal] of Object.entries(FAULTS)) {
    const [leading, answered]: [number[], number[]] = [[], []];
    for (let round = 0; round < ROUNDS; round++) {
      const standby = await startReplica();
      // Spreads the faults over the period of renewal.
      await sleep((500 * round) / ROUNDS);
      const [takeover, ended] = [standby.logs('leading'), once(leader.child, 'exit')];
      const start = performance.now();
      leader.child.kill(signal);
      if (signal === 'SIGTERM') await leader.logs('stopping');
      const session = simulator.run(oneByOne(shell('ls')));
      await takeover;
      leading.push(performance.now() - start);
      await session.until('done');
      answered.push(performance.now() - start);
      leader.child.kill('SIGKILL');
      await ended;
      leader = standby;
    }
    console.log(`| ${fault} | ${spread(leading)} | ${spread(answered)} |`);
  }
} finally {
  for (const child of children) child.kill('SIGKILL');
  await Promise.all([simulator.stop(), postgres.remove()]);
}
