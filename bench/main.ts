// Runs the named benchmarks, or all of them, each in a process of its own.
import { spawnSync } from 'node:child_process';
import { cpus } from 'node:os';
import { fileURLToPath } from 'node:url';

const BENCHMARKS = [
  'daemon',
  'rules',
  'gate',
  'sdk',
  'backtest',
  'api',
  'console',
  'proxy',
  'budgets',
  'findings',
  'journal',
  'replicas',
];

const named = process.argv.slice(2);
const unknown = named.find((name) => !BENCHMARKS.includes(name));
if (unknown) {
  console.error(`There is no benchmark "${unknown}". Choose from: ${BENCHMARKS.join(', ')}.`);
  process.exit(2);
}

console.log(`Node ${process.versions.node} on ${cpus().length} cores of ${cpus()[0]?.model}`);
for (const name of named.length > 0 ? named : BENCHMARKS) {
  console.log(`\n## ${name}\n`);
  const { status } = spawnSync(process.execPath, [fileURLToPath(new URL(`${name}.js`, import.meta.url))], {
    stdio: 'inherit',
  });
  if (status !== 0) process.exitCode = 1;
}
