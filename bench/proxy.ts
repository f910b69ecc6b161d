// The model proxy, journal on, beside a direct connection and a bare pass-through proxy. BENCH_SCALE=0.1 is a trial run.
import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import { freePort } from '../fixtures/free-port.js';
import { ask, closeConnections, type Kind, type Question, question } from './support/chat-load.js';
import { startSubject, type Subject, type SubjectName } from './support/subject.js';

const SCALE = Number(process.env.BENCH_SCALE ?? 1);
const AT_ONCE = 64;
const OPEN_STREAMS = 1000;
const ROUNDS = 3;
const ROUND_MS = 1000;
/** The compiler takes seconds to settle, and a proxy runs for days. */
const WARM_UP_MS = 4000;
const SOPS = fileURLToPath(new URL('../fixtures/sops', import.meta.url));

type Server = Subject & { readonly port: number };

const started: Subject[] = [];
const median = (values: number[]): number => values.toSorted((a, b) => a - b)[values.length >> 1]!;

async function start(name: SubjectName, upstream?: Server): Promise<Server> {
  const port = await freePort();
  const url = `http://127.0.0.1:${upstream?.port ?? 9}`;
  const subject = startSubject(name, {
    BRIDGE_PROXY_PORT: String(port),
    BRIDGE_OPENAI_URL: `${url}/v1`,
    BRIDGE_ANTHROPIC_URL: url,
    BRIDGE_GOOGLE_URL: url,
    // It holds no filters, and the user's own must not be picked up.
    BRIDGE_FILTERS_DIR: SOPS,
    INTUTIC_SOPS_DIR: SOPS,
  });
  started.push(subject);
  for (let tries = 300; ; tries--) {
    try {
      await ask(port, question('text', 0));
      return { ...subject, port };
    } catch (error) {
      if (tries === 0) throw error;
      await sleep(100);
    }
  }
}

/** The servers take turns request by request, so that each meets the same noise. */
async function firstTokens(servers: Server[], asked: Question, count: number): Promise<number[]> {
  const times = servers.map((): number[] => []);
  for (let n = 0; n < count * SCALE; n++) {
    for (const [index, { port }] of servers.entries()) times[index]!.push(await ask(port, asked));
  }
  return times.map(median);
}

async function load(server: Server, asked: Question, ms = ROUND_MS): Promise<{ rate: number; cpuMs: number }> {
  const cpuBefore = await server.cpuMs();
  const began = performance.now();
  let done = 0;
  const client = async (): Promise<void> => {
    for (; performance.now() - began < ms * SCALE; done++) await ask(server.port, asked);
  };
  await Promise.all(Array.from({ length: AT_ONCE }, client));
  return { rate: (done * 1000) / (performance.now() - began), cpuMs: ((await server.cpuMs()) - cpuBefore) / done };
}

/** The first round only warms up. */
async function throughputs(servers: Server[], asked: Question): Promise<{ rate: number; cpuMs: number }[]> {
  const runs = servers.map((): { rate: number; cpuMs: number }[] => []);
  for (let round = 0; round <= ROUNDS; round++) {
    for (const [index, server] of servers.entries()) runs[index]!.push(await load(server, asked));
  }
  return runs.map(([, ...timed]) => ({
    rate: median(timed.map(({ rate }) => rate)),
    cpuMs: median(timed.map(({ cpuMs }) => cpuMs)),
  }));
}

async function megabytesWithOpenStreams(server: Server): Promise<number> {
  const asked = question('slow', 10_000);
  const streams: Promise<unknown>[] = [];
  // One after another, each as soon as the last has its first token.
  for (let count = 0; count < OPEN_STREAMS; count++) {
    await new Promise<void>((opened, failed) => {
      const stream = ask(server.port, asked, opened);
      streams.push(stream);
      stream.catch(failed);
    });
  }
  await sleep(3000 * SCALE);
  await ask(server.port, question('text', 0));
  await Promise.all(streams);
  return server.peakMegabytes();
}

const row = (work: string, values: number[], last = ''): void =>
  console.log(`| ${work} | ${values.map((value) => value.toFixed(value < 100 ? 2 : 0)).join(' | ')} | ${last} |`);

const LOADS: [string, Kind, number][] = [
  ['1 KB prompt, whole answers', 'text', 0],
  ['1 KB prompt, streams of 20 tokens', 'stream', 0],
  ['10 KB prompt, whole answers', 'text', 10_000],
  ['10 KB prompt, streams of 20 tokens', 'stream', 10_000],
  ['10 KB prompt, answers with a call to judge', 'call', 10_000],
];

try {
  const provider = await start('provider');
  const proxies = async (): Promise<Server[]> => [await start('proxy', provider), await start('bare', provider)];
  const pair = await proxies();
  console.log('| Work | trueforge-bridge | Bare proxy | Ratio |\n| --- | --- | --- | --- |');

  for (const [, kind, bytes] of LOADS) await load(pair[0]!, question(kind, bytes), WARM_UP_MS / LOADS.length);
  for (const [name, kind, bytes] of LOADS) {
    const results = await throughputs(pair, question(kind, bytes));
    const [rates, cpus] = [results.map(({ rate }) => rate), results.map(({ cpuMs }) => cpuMs)];
    row(`Requests a second, ${name}`, rates, `${((100 * rates[0]!) / rates[1]!).toFixed(0)}%`);
    row('CPU for each (ms)', cpus, `${(cpus[0]! / cpus[1]!).toFixed(1)}×`);
  }
  for (const [size, bytes, count, allNew] of [
    ['10 KB prompt, all new', 10_000, 1000, true],
    ['1 MB prompt, all new', 1_000_000, 60, true],
    ['1 MB prompt, last result new', 1_000_000, 60, false],
  ] as const) {
    const [direct, ...proxied] = await firstTokens([provider, ...pair], question('stream', bytes, allNew), count);
    const added = proxied.map((ms) => ms - direct!);
    row(`Added to the first token, p50, ${size} (ms; direct takes ${direct!.toFixed(2)})`, added);
  }

  const megabytes: number[] = [];
  for (const fresh of await proxies()) megabytes.push(await megabytesWithOpenStreams(fresh));
  row('Peak memory with 1,000 open streams (MB)', megabytes);
} finally {
  closeConnections();
  await Promise.all(started.map((subject) => subject.stop()));
}
