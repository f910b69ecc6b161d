// How long `serve` takes until it is ready, beside a bare Node start. The two take turns, so that both meet the same load.
import { type ChildProcess, execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { MAIN, runCommand } from './support/decider.js';

const STARTS = 7;

const cwd = mkdtempSync(join(tmpdir(), 'bridge-bench-'));
const env = { BRIDGE_PORT: '0', BRIDGE_PROXY_PORT: '0' };

async function whenReady(child: ChildProcess): Promise<void> {
  for await (const line of createInterface({ input: child.stdout! })) {
    if ((JSON.parse(line) as { event: string }).event === 'ready') return void child.stdout!.resume();
  }
  throw new Error('The service ended before it was ready.');
}

async function timeService(): Promise<number> {
  const start = performance.now();
  const child = spawn(process.execPath, [MAIN, 'serve'], { cwd, env, stdio: ['ignore', 'pipe', 'inherit'] });
  const exited = once(child, 'exit');
  try {
    await whenReady(child);
    return performance.now() - start;
  } finally {
    child.kill();
    await exited;
  }
}

function timeNode(): number {
  const start = performance.now();
  execFileSync(process.execPath, ['-e', ''], { env: {} });
  return performance.now() - start;
}

const medianAndLeast = (times: number[]): number[] => [times.sort((a, b) => a - b)[STARTS >> 1]!, times[0]!];

try {
  runCommand(['init', '--no-hooks'], { HOME: cwd }, cwd);
  // The first start makes the store and the code cache.
  await timeService();
  const [node, service]: [number[], number[]] = [[], []];
  for (let round = 0; round < STARTS; round++) {
    node.push(timeNode());
    service.push(await timeService());
  }
  console.log('| Work | Median | Least |\n| --- | --- | --- |');
  for (const [name, times] of Object.entries({ 'A bare Node start': node, '`serve`, until it is ready': service })) {
    const cells = medianAndLeast(times).map(
      (ms, kind) => `${ms.toFixed(1)} ms, ${(ms / medianAndLeast(node)[kind]!).toFixed(2)}×`,
    );
    console.log(`| ${name} | ${cells.join(' | ')} |`);
  }
} finally {
  rmSync(cwd, { recursive: true });
}
