// The MCP gateway, journal on, in front of a stdio server that answers at once. With a folder as its argument, it is
// beside `mcp-proxy` and `supergateway` as installed there. BENCH_SCALE=0.1 is a trial run.
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath, pathToFileURL } from 'node:url';
import { freePort } from '../fixtures/free-port.js';
import { assertLoopbackOnly } from '../fixtures/loopback-only.js';
import { MCP_SERVER_PROGRAM } from '../fixtures/mcp-server.js';
import { McpLoad } from './support/mcp-load.js';
import { startProgram, type Subject } from './support/subject.js';

const SCALE = Number(process.env.BENCH_SCALE ?? 1);
const AT_ONCE = 64;
const SESSIONS = 1000;
const ROUNDS = 5;
const ROUND_MS = 1000;
/** The compiler settles after so many calls, however long they take. */
const WARM_UP_CALLS = 10_000;
const WORDS = 'List the files that changed since Monday.';

interface Gateway {
  readonly name: string;
  readonly subject: Subject;
  readonly load: McpLoad;
  readonly session: Record<string, string>;
}

const folder = mkdtempSync(join(tmpdir(), 'bridge-bench-'));
const started: Pick<Gateway, 'subject' | 'load'>[] = [];

const median = (values: number[]): number => values.toSorted((a, b) => a - b)[values.length >> 1]!;

async function answering(name: string, subject: Subject, load: McpLoad): Promise<Gateway> {
  started.push({ subject, load });
  for (let tries = 300; ; tries--) {
    try {
      return { name, subject, load, session: await load.connect() };
    } catch (error) {
      if (tries === 0) throw error;
      await sleep(100);
    }
  }
}

async function startBridge(): Promise<Gateway> {
  const [port, file] = [await freePort(), join(folder, 'mcp.json')];
  writeFileSync(
    file,
    JSON.stringify({ mcpServers: { echo: { command: process.execPath, args: [MCP_SERVER_PROGRAM] } } }),
  );
  const subject = startProgram(
    'bridge',
    new URL('../src/cli/main.js', import.meta.url),
    ['serve', '--local', '--mcp', file],
    {
      BRIDGE_PORT: String(port),
      BRIDGE_PROXY_PORT: 'off',
      INTUTIC_SOPS_DIR: fileURLToPath(new URL('../fixtures/sops', import.meta.url)),
    },
  );
  return answering('trueforge-bridge', subject, new McpLoad(port, '/mcp/echo'));
}

/** `supergateway` listens on every address. */
async function startPeer(peers: string, name: string, args: string[]): Promise<Gateway> {
  assertLoopbackOnly();
  const [port, root] = [await freePort(), resolve(peers, 'node_modules', name)];
  const { bin } = JSON.parse(readFileSync(join(root, 'package.json'), 'utf8')) as { bin: Record<string, string> };
  const subject = startProgram(name, pathToFileURL(join(root, bin[name]!)), ['--port', String(port), ...args], {});
  return answering(name, subject, new McpLoad(port, '/mcp'));
}

async function warmUp({ load, session }: Gateway): Promise<void> {
  let left = WARM_UP_CALLS * SCALE;
  const client = async (): Promise<void> => {
    while (left-- > 0) await load.call(session, WORDS);
  };
  await Promise.all(Array.from({ length: AT_ONCE }, client));
}

async function throughput({ subject, load, session }: Gateway, ms: number): Promise<{ rate: number; cpuMs: number }> {
  const [cpuBefore, began] = [await subject.cpuMs(), performance.now()];
  let done = 0;
  const client = async (): Promise<void> => {
    for (; performance.now() - began < ms * SCALE; done++) await load.call(session, WORDS);
  };
  await Promise.all(Array.from({ length: AT_ONCE }, client));
  return { rate: (done * 1000) / (performance.now() - began), cpuMs: ((await subject.cpuMs()) - cpuBefore) / done };
}

/** The gateways take turns, so that each meets the same noise. Gives each one's results. */
async function inTurns<Result>(
  gateways: Gateway[],
  rounds: number,
  run: (gateway: Gateway) => Promise<Result>,
): Promise<Result[][]> {
  const results = gateways.map((): Result[] => []);
  for (let round = 0; round < rounds; round++) {
    for (const [at, gateway] of gateways.entries()) results[at]!.push(await run(gateway));
  }
  return results;
}

function row(work: string, results: number[][]): void {
  const cells = results.map(median).map((value) => value.toFixed(value < 1 ? 3 : value < 100 ? 2 : 0));
  console.log(`| ${work} | ${cells.join(' | ')} |`);
}

async function megabytesWithSessions(): Promise<number> {
  const { subject, load } = await startBridge();
  for (let count = 0; count < SESSIONS; count++) {
    const session = await load.connect();
    await load.listen(session);
    await load.call(session, WORDS);
  }
  return subject.peakMegabytes();
}

const [peers] = process.argv.slice(2);
try {
  const gateways = [await startBridge()];
  if (peers) {
    const command = [process.execPath, MCP_SERVER_PROGRAM];
    const stateful = ['--outputTransport', 'streamableHttp', '--stateful', '--logLevel', 'none'];
    gateways.push(
      await startPeer(peers, 'mcp-proxy', ['--host', '127.0.0.1', '--', ...command]),
      await startPeer(peers, 'supergateway', ['--stdio', command.map((word) => `'${word}'`).join(' '), ...stateful]),
    );
  }
  console.log(`| Work | ${gateways.map(({ name }) => name).join(' | ')} |\n|${' --- |'.repeat(gateways.length + 1)}`);
  await inTurns(gateways, 1, warmUp);
  const runs = await inTurns(gateways, ROUNDS, (gateway) => throughput(gateway, ROUND_MS));
  row(
    `Calls a second, ${AT_ONCE} at once`,
    runs.map((each) => each.map(({ rate }) => rate)),
  );
  row(
    'CPU for each (ms)',
    runs.map((each) => each.map(({ cpuMs }) => cpuMs)),
  );
  row('One call, p50 (ms)', await inTurns(gateways, 1000 * SCALE, ({ load, session }) => load.call(session, WORDS)));
  console.log(
    `\nPeak memory with 1,000 sessions, each with a stream open: ${(await megabytesWithSessions()).toFixed(0)} MB`,
  );
} finally {
  await Promise.all(started.flatMap(({ subject, load }) => [load.close(), subject.stop()]));
  rmSync(folder, { recursive: true });
}
