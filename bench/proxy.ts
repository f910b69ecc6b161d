// The model proxy, journal on, beside a bare pass-through proxy. With a folder as its argument, it is beside Portkey's
// gateway as installed there. BENCH_SCALE=0.1 is a trial run.
import { setTimeout as sleep } from 'node:timers/promises';
import { ask, type Kind, type Question, question } from './support/chat-load.js';
import { type Server, start, startPortkey, stopAll } from './support/proxy-servers.js';

const SCALE = Number(process.env.BENCH_SCALE ?? 1);
const AT_ONCE = 64;
const OPEN_STREAMS = 1000;
const ROUNDS = 3;
const ROUND_MS = 1000;
/** The compiler takes seconds to settle, and a proxy runs for days. */
const WARM_UP_MS = 4000;

interface Throughput {
  readonly rate: number;
  readonly cpuMs: number;
}

type Work = readonly [name: string, kind: Kind, bytes: number, allNew?: boolean];

const median = (values: number[]): number => values.toSorted((a, b) => a - b)[values.length >> 1]!;

/** The servers take turns request by request, so that each meets the same noise. */
async function delays(servers: Server[], asked: Question, count: number): Promise<number[]> {
  const times = servers.map((): number[] => []);
  for (let n = 0; n < count * SCALE; n++) {
    for (const [index, server] of servers.entries()) times[index]!.push(await ask(server, asked));
  }
  return times.map(median);
}

async function load(server: Server, asked: Question, ms = ROUND_MS): Promise<Throughput> {
  const cpuBefore = await server.cpuMs();
  const began = performance.now();
  let done = 0;
  const client = async (): Promise<void> => {
    for (; performance.now() - began < ms * SCALE; done++) await ask(server, asked);
  };
  await Promise.all(Array.from({ length: AT_ONCE }, client));
  return { rate: (done * 1000) / (performance.now() - began), cpuMs: ((await server.cpuMs()) - cpuBefore) / done };
}

/** The first round only warms up. */
async function throughputs(servers: Server[], asked: Question): Promise<Throughput[]> {
  const runs = servers.map((): Throughput[] => []);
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
      const stream = ask(server, asked, opened);
      streams.push(stream);
      stream.catch(failed);
    });
  }
  await sleep(3000 * SCALE);
  await ask(server, question('text', 0));
  await Promise.all(streams);
  return server.peakMegabytes();
}

function row(work: string, [ours, theirs]: number[]): void {
  const cells = [ours!, theirs!].map((value) => value.toFixed(value < 100 ? 2 : 0));
  console.log(`| ${work} | ${cells.join(' | ')} | ${(ours! / theirs!).toFixed(2)}× |`);
}

const questionOf = ([, kind, bytes, allNew]: Work): Question => question(kind, bytes, allNew);

async function printRates(pair: Server[], works: Work[]): Promise<void> {
  for (const server of pair) for (const work of works) await load(server, questionOf(work), WARM_UP_MS / works.length);
  for (const work of works) {
    const results = await throughputs(pair, questionOf(work));
    const [rates, cpus] = [results.map(({ rate }) => rate), results.map(({ cpuMs }) => cpuMs)];
    row(`Requests a second, ${work[0]}`, rates);
    row('CPU for each (ms)', cpus);
  }
}

async function printDelays(provider: Server, pair: Server[], works: Work[]): Promise<void> {
  for (const work of works) {
    const [name, kind, bytes] = work;
    const count = bytes > 100_000 ? 40 : kind === 'call' ? 1000 : 200;
    const [direct, ...proxied] = await delays([provider, ...pair], questionOf(work), count);
    const added = proxied.map((ms) => ms - direct!);
    const until = kind.endsWith('call') ? 'call' : 'first token';
    row(`Added to the ${until}, p50, ${name} (ms; direct takes ${direct!.toFixed(2)})`, added);
  }
}

async function besideBareProxy(provider: Server): Promise<void> {
  const proxies = async (): Promise<Server[]> => [await start('proxy', provider), await start('bare', provider)];
  const pair = await proxies();
  await printRates(pair, [
    ['1 KB prompt, whole answers', 'text', 0],
    ['1 KB prompt, streams of 20 tokens', 'stream', 0],
    ['10 KB prompt, whole answers', 'text', 10_000],
    ['10 KB prompt, streams of 20 tokens', 'stream', 10_000],
    ['10 KB prompt, answers with a call to judge', 'call', 10_000],
  ]);
  await printDelays(provider, pair, [
    ['10 KB prompt, all new', 'stream', 10_000, true],
    ['1 MB prompt, all new', 'stream', 1_000_000, true],
    ['1 MB prompt, last result new', 'stream', 1_000_000],
  ]);
  const megabytes: number[] = [];
  for (const fresh of await proxies()) megabytes.push(await megabytesWithOpenStreams(fresh));
  row('Peak memory with 1,000 open streams (MB)', megabytes);
}

async function besidePortkey(provider: Server, folder: string): Promise<void> {
  const pair = [await start('proxy', provider), await startPortkey(folder, provider)];
  const works: Work[] = [
    ['10 KB prompt, a call to judge', 'call', 10_000],
    ['10 KB prompt, a stream of 20 tokens and a call', 'streamed-call', 10_000],
    ['1 MB prompt, a call to judge', 'call', 1_000_000],
    ['1 MB prompt, all new, a call to judge', 'call', 1_000_000, true],
  ];
  await printRates(pair, works);
  await printDelays(provider, pair, [...works, ['10 KB prompt, a stream', 'stream', 10_000]]);
}

const [peers] = process.argv.slice(2);
try {
  const provider = await start('provider');
  console.log(`| Work | trueforge-bridge | ${peers ? 'Portkey' : 'Bare proxy'} | Ratio |\n| --- | --- | --- | --- |`);
  await (peers ? besidePortkey(provider, peers) : besideBareProxy(provider));
} finally {
  await stopAll();
}
