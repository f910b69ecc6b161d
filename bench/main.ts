// Runs benchmarks, each in a process of its own. The words after a benchmark's name are its arguments.
import { spawnSync } from 'node:child_process';
import { cpus } from 'node:os';
import { fileURLToPath } from 'node:url';

const BY_DEFAULT = [
  'daemon',
  'gateway',
  'profile',
  'rules',
  'gate',
  'sdk',
  'backtest',
  'api',
  'decide',
  'hook',
  'proxy',
  'mcp',
  'budgets',
  'findings',
  'scale',
  'start-up',
];
/** These take long, or need Chromium, PostgreSQL, a data set or a real server. */
const WHEN_NAMED = ['console', 'journal', 'replicas', 'injection', 'soak', 'stall', 'real-server'];
const BENCHMARKS = [...BY_DEFAULT, ...WHEN_NAMED];

const words = process.argv.length > 2 ? process.argv.slice(2) : BY_DEFAULT;
if (!BENCHMARKS.includes(words[0]!)) {
  console.error(`There is no benchmark "${words[0]}". Choose from: ${BENCHMARKS.join(', ')}.`);
  process.exit(2);
}
const runs: string[][] = [];
for (const word of words) {
  if (BENCHMARKS.includes(word)) runs.push([word]);
  else runs.at(-1)!.push(word);
}

console.log(`Node ${process.versions.node} on ${cpus().length} cores of ${cpus()[0]?.model}`);
for (const [name, ...args] of runs) {
  console.log(`\n## ${name}\n`);
  const program = fileURLToPath(new URL(`${name}.js`, import.meta.url));
  const { status } = spawnSync(process.execPath, [program, ...args], { stdio: 'inherit' });
  if (status !== 0) process.exitCode = 1;
}
