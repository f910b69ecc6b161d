// The TrueForge gateway, as `serve` runs it with the journal and the watcher on. Clients read every answer to its end.
// The arguments choose among `wait`, `rate`, `tokens`, `chats` and `growth`.
import { closeSync, fsyncSync, mkdtempSync, openSync, rmSync, writeSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Script, SimulatedSession } from '../fixtures/simulator/index.js';
import { behind, chat, type GatewayScene } from './support/gateway-scene.js';
import { BUSY, chainOf, throughput, until } from './support/scene.js';
import type { Subject } from './support/subject.js';

type Row = [work: string, measured: number, beside?: number];

const OPEN_CHATS = 1000;
const MB = 2 ** 20;

const percentile = (values: number[], share: number): number =>
  values.toSorted((a, b) => a - b)[Math.floor(values.length * share)]!;

const percentiles = (work: string, measured: number[], beside: number[]): Row[] =>
  [50, 95].map((p) => [`${work}: p${p} (ms)`, percentile(measured, p / 100), percentile(beside, p / 100)]);

/** So that what is timed afterwards is compiled code. */
const WARM_UP: [number, Script] = [40, chainOf()];
const warmUp = ({ casts, send }: GatewayScene): Promise<unknown> => Promise.all(casts[0]!.map((each) => send(each)));

/** What any durable verdict must wait for, on the disk that has the journal. */
function flushMs(): number {
  const folder = mkdtempSync(join(tmpdir(), 'bridge-bench-'));
  const file = openSync(join(folder, 'flushed'), 'w');
  const times = Array.from({ length: 100 }, () => {
    const start = performance.now();
    writeSync(file, Buffer.alloc(4096));
    fsyncSync(file);
    return performance.now() - start;
  });
  closeSync(file);
  rmSync(folder, { recursive: true });
  return percentile(times, 0.5);
}

/** The plain bridge sleeps until it finds a chain's first pause, and from then on is a follower with no journal. */
async function wait(): Promise<Row[]> {
  const script = chainOf(200).map((message) => ({ ...message, thinkMs: 10 }));
  const waitsBehind = (name: 'gateway' | 'plain'): Promise<number[]> =>
    behind(name, [WARM_UP, [1, script]], async (scene) => {
      const session = scene.casts[1]![0]!;
      await warmUp(scene);
      await scene.send(session);
      return scene.simulator.waits.flatMap((each) => (each.session === session.id && each.pause > 0 ? each.ms : []));
    });
  return [
    ...percentiles('Wait for an answer, beside a follower', await waitsBehind('gateway'), await waitsBehind('plain')),
    ['One flush to this disk: p50 (ms)', flushMs()],
  ];
}

async function rate(): Promise<Row[]> {
  const rateBehind = (name: 'gateway' | 'plain'): ReturnType<typeof throughput> =>
    behind(
      name,
      [
        [BUSY, chainOf()],
        [1000 - BUSY, []],
      ],
      async (scene) => {
        const answers: Promise<unknown>[] = [];
        const result = await throughput(scene, (session) => answers.push(scene.send(session)));
        await Promise.all(answers);
        return result;
      },
    );
  const [ours, plain] = [await rateBehind('gateway'), await rateBehind('plain')];
  return [
    ['Approvals a second, beside the plain bridge', ours.rate, plain.rate],
    ['CPU time for each (µs)', ours.cpuUs, plain.cpuUs],
  ];
}

/** Each token is the time at which it was sent. The server and the client share a process, and so a clock. */
function tokens(): Promise<Row[]> {
  async function* times(): AsyncIterable<string> {
    for (let sent = 0; sent < 500; sent++) yield await sleep(2).then(() => String(performance.now()));
  }
  return behind('gateway', [[2, [{ tokens: times }]]], async ({ simulator, casts, send }) => {
    const [direct, through]: [number[], number[]] = [[], []];
    const timeInto = (delays: number[]) => (data: string) => {
      const now = performance.now();
      const { content } = JSON.parse(data) as { content?: string };
      if (content) delays.push(now - Number(content));
    };
    await chat(simulator.url, casts[0]![0]!, timeInto(direct));
    await send(casts[0]![1]!, timeInto(through));
    const rows = percentiles("A token's way to the client, beside a direct connection", through, direct);
    return [...rows, ['Added to a token: p50 (ms)', percentile(through, 0.5) - percentile(direct, 0.5)]];
  });
}

/** Every chat streams four tokens a second, and then makes a call that is held. */
function chats(): Promise<Row[]> {
  let isStreaming = true;
  async function* words(): AsyncIterable<string> {
    while (isStreaming) yield await sleep(250, 'word ');
  }
  const script = [{ tokens: words, calls: [{ tool: 'refund', input: { amount: 900 } }] }];
  return behind('localGateway', [[OPEN_CHATS, script]], async ({ subject, casts, send }) => {
    const [streaming, held, ended] = [new Set<unknown>(), new Set<unknown>(), new Set<unknown>()];
    async function peakOnceAllAre(reached: Set<unknown>): Promise<number> {
      await until(() => reached.size === OPEN_CHATS || ended.size > 0);
      await sleep(3000);
      if (reached.size < OPEN_CHATS || ended.size > 0)
        throw new Error(`${reached.size} got there, ${ended.size} ended.`);
      return subject.peakMegabytes();
    }
    const idle = await subject.peakMegabytes();
    for (const session of casts[0]!) {
      const onFrame = (data: string): void => {
        if (data.includes('word ')) streaming.add(session);
        else if (data.includes('is waiting for an approver')) held.add(session);
      };
      const onEnd = (): unknown => ended.add(session);
      send(session, onFrame).then(onEnd, onEnd);
    }
    const whileStreaming = await peakOnceAllAre(streaming);
    isStreaming = false;
    return [
      ['Peak memory before any chat (MB)', idle],
      ['With 1,000 chats streaming (MB)', whileStreaming],
      ['With the same chats then waiting in holds (MB)', await peakOnceAllAre(held)],
      ['Live heap in those holds (MB)', (await liveHeapOf(subject)) / MB],
    ];
  });
}

const liveHeapOf = async (subject: Subject): Promise<number> => (await subject.ask('memory')).liveHeap;

/** A ratio near 1 means that the cost grows as the work does. */
function growth(): Promise<Row[]> {
  const [SHORT, LONG, CHAINS, ANSWERS] = [10, 300, 3, 500];
  let atLastWord = (): Promise<unknown> => Promise.resolve();
  async function* lastWord(): AsyncIterable<string> {
    yield await atLastWord().then(() => 'Done.');
  }
  const answerOf = (pauses: number): Script => [...chainOf(pauses), { tokens: lastWord }];
  const roles: [number, Script][] = [
    WARM_UP,
    [LONG / SHORT, answerOf(SHORT)],
    [1, answerOf(LONG)],
    [CHAINS, answerOf(LONG)],
    [1, Array.from({ length: ANSWERS }, () => answerOf(1)).flat()],
  ];
  return behind('gateway', roles, async (scene) => {
    const { subject, send } = scene;
    const [, short = [], long = [], weighed = [], [talker] = []] = scene.casts;
    async function timesOf(sessions: SimulatedSession[]): Promise<number[]> {
      const times: number[] = [];
      for (const session of sessions) {
        const start = performance.now();
        await send(session);
        times.push(performance.now() - start);
      }
      return times;
    }
    const msPerPause = async (sessions: SimulatedSession[]): Promise<number> =>
      (await timesOf(sessions)).reduce((sum, ms) => sum + ms) / LONG;

    await warmUp(scene);
    const [inShort, inLong] = [await msPerPause(short), await msPerPause(long)];
    const answers = await timesOf(Array.from({ length: ANSWERS }, () => talker!));
    const [early, late] = [answers.slice(0, 50), answers.slice(-50)].map((times) => percentile(times, 0.5));

    // The heap is weighed with the long chains open at their last word, and again once they have ended.
    const waiting: (() => void)[] = [];
    atLastWord = () => new Promise<void>((resolve) => waiting.push(resolve));
    const open = weighed.map((session) => send(session));
    if (!(await until(() => waiting.length === CHAINS))) throw new Error('The long chains did not finish.');
    const settledHeap = (): Promise<number> => sleep(2500).then(() => liveHeapOf(subject));
    const whileOpen = await settledHeap();
    for (const goOn of waiting) goOn();
    await Promise.all(open);
    const bytes = whileOpen - (await settledHeap());
    return [
      [`Time for a pause in an answer with ${LONG}, beside one with ${SHORT} (ms)`, inLong, inShort],
      [`Live heap for each pause of an open answer with ${LONG} (KB)`, bytes / 1024 / (CHAINS * LONG)],
      [`Time for the last 50 of a session's ${ANSWERS} answers, beside its first 50: p50 (ms)`, late!, early],
    ];
  });
}

const PARTS: Record<string, () => Promise<Row[]>> = { wait, rate, tokens, chats, growth };
const shown = (value: number): string => value.toFixed(value < 100 ? 2 : 0);

console.log('| Work | The gateway | Beside | Ratio |\n| --- | --- | --- | --- |');
for (const name of process.argv.length > 2 ? process.argv.slice(2) : Object.keys(PARTS)) {
  if (!Object.hasOwn(PARTS, name)) throw new Error(`Choose among ${Object.keys(PARTS).join(', ')}.`);
  for (const [work, measured, beside] of await PARTS[name]!()) {
    const compared = beside === undefined ? ' |' : `${shown(beside)} | ${shown(measured / beside)}×`;
    console.log(`| ${work} | ${shown(measured)} | ${compared} |`);
  }
}
