// Each command and the daemon, on an input and on ten times that input. A ratio over 10 is cost that outgrows the work.
// The arguments choose among `entries`, `sops`, `sessions` and `arguments`.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { fileURLToPath } from 'node:url';
import {
  oneByOne,
  type Script,
  shell,
  type SimulatedSession,
  type Simulator,
  startSimulator,
  together,
} from '../fixtures/simulator/index.js';
import { writeLargeJournal } from './support/large-journal.js';
import { makeRules, writeSops } from './support/rule-workload.js';
import { chainOf, until } from './support/scene.js';
import { startSubject } from './support/subject.js';

const MAIN = fileURLToPath(new URL('../src/cli/main.js', import.meta.url));
const SOPS = fileURLToPath(new URL('../fixtures/sops', import.meta.url));

/** A fresh folder, store and server, and the times taken in them so far. */
class Trial {
  readonly ms = new Map<string, number>();
  readonly folder = mkdtempSync(join(tmpdir(), 'bridge-bench-'));
  readonly env: Record<string, string>;

  constructor(readonly simulator: Simulator) {
    this.env = {
      ...{ BRIDGE_STORE: join(this.folder, 'scale.db'), INTUTIC_SOPS_DIR: SOPS, BRIDGE_FILTERS_DIR: SOPS },
      ...{ TRUEFORGE_BASE_URL: simulator.url, INTUTIC_CONTROL_PLANE_URL: 'http://127.0.0.1:9' },
    };
  }

  async time(work: string, act: () => Promise<unknown>): Promise<void> {
    const start = performance.now();
    if ((await act()) === false) throw new Error(`"${work}" did not finish.`);
    this.ms.set(work, performance.now() - start);
  }

  /** Runs each in turn. A command may exit with 1 for what it found, but it may not complain. */
  async commands(lines: string[], stdin = ''): Promise<void> {
    for (const line of lines) {
      await this.time(`\`${line}\``, async () => {
        const child = spawn(process.execPath, [MAIN, ...line.split(' ')], { cwd: this.folder, env: this.env });
        child.stdin.end(stdin);
        child.stdout.resume();
        const [complaint] = await Promise.all([text(child.stderr), once(child, 'close')]);
        if (child.exitCode !== 0 && complaint) throw new Error(`${line}: ${complaint}`);
      });
    }
  }

  async withDaemon(act: () => Promise<void>, isUp = () => this.simulator.count() > 0): Promise<void> {
    const daemon = startSubject('local', this.env);
    try {
      await this.time('Daemon: start', () => until(isUp));
      await act();
    } finally {
      await daemon.stop();
    }
  }

  /** Times the sessions to their ends, and saves their events as `file`. */
  async play(work: string, count: number, script: Script, file = 'events.jsonl'): Promise<void> {
    const sessions = Array.from({ length: count }, () => this.simulator.run(script));
    await this.time(`Daemon: ${work}`, () => until(() => sessions.every(({ status }) => status === 'done')));
    writeFileSync(join(this.folder, file), sessions.flatMap(linesOf).join('\n'));
  }
}

const linesOf = ({ id: session_id, turns }: SimulatedSession): string[] =>
  turns.flatMap(({ id: turn_id, events }) => events.map((event) => JSON.stringify({ session_id, turn_id, event })));

const sourceOf = (bytes: number): string =>
  Array.from({ length: bytes / 50 }, (_, n) => `const total${n} = sum(orders[${n}], "net");`.padEnd(49)).join('\n');

const INPUTS: Record<string, [size: number, unit: string, run: (trial: Trial, size: number) => Promise<void>]> = {
  entries: [
    20_000,
    'entries',
    async (trial, entries) => {
      await writeLargeJournal(trial.env.BRIDGE_STORE!, { entries });
      await trial.commands([
        ...['--help', 'log', 'log --session session-7', 'log --decision hold', 'log --tool unused', 'log --since 1h'],
        ...['verify', 'findings rebuild', 'findings list', 'findings trust', 'report --since 30d', 'policy backtest'],
      ]);
      // A daemon saves the views that these commands start from.
      await trial.withDaemon(() => trial.commands(['holds list', 'keys list', 'budgets list']));
    },
  ],
  sops: [
    500,
    'rules',
    async (trial, count) => {
      const sops = (trial.env.INTUTIC_SOPS_DIR = writeSops(makeRules(count)));
      await trial.withDaemon(() => trial.play('500 approvals', 25, chainOf(20)));
      await trial.commands(['policy check', 'policy explain -c ls', 'replay events.jsonl', 'doctor --local']);
      rmSync(sops, { recursive: true });
    },
  ],
  sessions: [
    200,
    'sessions or calls',
    async (trial, count) => {
      const { simulator } = trial;
      for (let made = 0; made < count; made++) simulator.createSession();
      const swept = (): boolean => simulator.count('GET S/events') >= count;
      await trial.withDaemon(async () => {
        await trial.play('sessions that pause at once', count, chainOf(1), 'sessions.jsonl');
        await trial.play('calls in a row in one session', 1, chainOf(count), 'long.jsonl');
        await trial.play('calls in one message', 1, together(...chainOf(count).flatMap(({ calls = [] }) => calls)));
        const held = Array.from({ length: count }, () =>
          simulator.run(oneByOne({ tool: 'refund', input: { amount: 900 } })),
        );
        await until(() => held.every(({ status }) => status === 'paused'));
        await trial.commands(['holds list']);
      }, swept);
      await trial.commands(['replay sessions.jsonl', 'replay long.jsonl', 'doctor --local --sessions 10000']);
    },
  ],
  arguments: [
    25_000,
    'bytes a call',
    async (trial, bytes) => {
      const command = `cat > totals.js <<'END'\n${sourceOf(bytes)}\nEND`;
      const script = oneByOne(shell(command), {
        tool: 'write_file',
        input: { path: 'totals.js', content: sourceOf(bytes) },
      });
      await trial.withDaemon(() => trial.play('40 approvals', 20, script));
      await trial.commands(['policy explain shell -'], JSON.stringify({ command }));
      await trial.commands(['replay events.jsonl', 'log', 'verify']);
    },
  ],
};

async function timesOf(run: (trial: Trial) => Promise<void>): Promise<Map<string, number>> {
  const trial = new Trial(await startSimulator({ contract: 'new-turn', logRequests: false }));
  try {
    await run(trial);
    return trial.ms;
  } finally {
    await trial.simulator.stop();
    rmSync(trial.folder, { recursive: true });
  }
}

console.log('| Input | Work | 1× (ms) | 10× (ms) | Ratio |\n| --- | --- | --- | --- | --- |');
for (const name of process.argv.length > 2 ? process.argv.slice(2) : Object.keys(INPUTS)) {
  if (!Object.hasOwn(INPUTS, name)) throw new Error(`Choose among ${Object.keys(INPUTS).join(', ')}.`);
  const [size, unit, run] = INPUTS[name]!;
  const small = await timesOf((trial) => run(trial, size));
  const large = await timesOf((trial) => run(trial, 10 * size));
  for (const [work, ms] of small) {
    const cells = [ms.toFixed(0), large.get(work)!.toFixed(0), (large.get(work)! / ms).toFixed(1)];
    console.log(`| ${size.toLocaleString('en')} ${unit} | ${work} | ${cells.join(' | ')} |`);
  }
}
