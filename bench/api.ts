// The verdict stream's delay and cost, and the API's lists on a large journal.
// For a quick trial, lower BENCH_ENTRIES and BENCH_ROUNDS. With 0 rounds, only the lists are timed.
import { fork } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { startControlPlane } from '../fixtures/control-plane.js';
import { shell, type Simulator, startSimulator } from '../fixtures/simulator/index.js';
import { caughtUpFindings } from '../src/insights/findings/store/catch-up.js';
import { openJournal } from '../src/journal/store/open.js';
import { Rollups } from '../src/insights/report/rollups.js';
import { writeLargeJournal } from './support/large-journal.js';
import type { Heard } from './support/stream-readers.js';
import { startSubject } from './support/subject.js';

const ENTRIES = Number(process.env.BENCH_ENTRIES ?? 1_000_000);
const ROUNDS = Number(process.env.BENCH_ROUNDS ?? 5);
const [SESSIONS, CHAIN] = [200, 20];
const TOKEN = 'bench';
const RULES = [{ id: 'no-rm', toolPattern: '^shell$', argPattern: 'rm\\s+-rf', action: 'block', reason: 'No.' }];

const daysAgo = (days: number): string => new Date(Date.now() - days * 86_400_000).toISOString();
const PATHS = [
  ...['/log', '/log?limit=1000', '/log?decision=hold', '/log?session=session-77&events=all', '/log?tool=unused'],
  ...['/log?q=nowhere', `/log?until=${daysAgo(20)}`, '/log?events=halt', `/stats?since=${daysAgo(30)}`, '/rules'],
  ...['/holds', '/halts', '/traces', '/spend', '/v1/incidents', '/v1/incidents?type=TOKEN_WASTE', '/v1/trust-scores'],
  ...['/report', `/report?since=${daysAgo(29)}&until=${daysAgo(1)}`],
];

interface Scene {
  readonly simulator: Simulator;
  readonly url: string;
}

interface Round extends Pick<Heard, 'delaysMs'> {
  readonly rate: number;
  readonly cpuMs: number;
}

const quantile = (values: number[], share: number): number =>
  values.toSorted((a, b) => a - b)[Math.floor(values.length * share)]!;

async function until(isDone: () => boolean): Promise<void> {
  const deadline = performance.now() + 180_000;
  while (!isDone()) {
    if (performance.now() > deadline) throw new Error('The daemon is stuck.');
    await sleep(5);
  }
}

async function withDaemon(store: string, measure: (scene: Scene) => Promise<void>): Promise<void> {
  const simulator = await startSimulator({ contract: 'new-turn', logRequests: false });
  const controlPlane = await startControlPlane({ rules: RULES, record: false });
  const env = { ...controlPlane.env, TRUEFORGE_BASE_URL: simulator.url, BRIDGE_STORE: store, BRIDGE_TOKEN: TOKEN };
  const subject = startSubject('bridge', env);
  try {
    await until(() => simulator.count() > 0);
    await measure({ simulator, ...(JSON.parse(readFileSync(`${store}.run.json`, 'utf8')) as { url: string }) });
  } finally {
    await subject.stop();
    await Promise.all([simulator.stop(), controlPlane.close()]);
  }
}

const cpuSeconds = async (url: string): Promise<number> =>
  Number(/^process_cpu_seconds_total (.*)/m.exec(await (await fetch(`${url}/metrics`)).text())?.[1]);

/** With `thinkMs` of 0 the daemon is as busy as it can be. */
async function round({ simulator, url }: Scene, readers: number, thinkMs: number): Promise<Round> {
  const child = fork(new URL('support/stream-readers.js', import.meta.url), [
    `${url}/api/verdicts`,
    TOKEN,
    `${readers}`,
  ]);
  await once(child, 'message');
  const chain = Array.from({ length: CHAIN }, (_, step) => ({ thinkMs, calls: [shell(`touch /srv/file-${step}`)] }));
  const [calls, before, cpuBefore] = [SESSIONS * CHAIN, simulator.waits.length, await cpuSeconds(url)];
  for (let index = 0; index < SESSIONS; index++) setTimeout(() => simulator.run(chain), (thinkMs * index) / SESSIONS);
  await until(() => simulator.waits.length > before);
  const start = performance.now();
  await until(() => simulator.waits.length === before + calls);
  const rate = (calls * 1000) / (performance.now() - start);
  const cpuMs = (((await cpuSeconds(url)) - cpuBefore) * 1000) / calls;

  // Lets the sessions fall idle, too.
  await sleep(2500);
  child.send('report');
  const [{ delaysMs, open }] = (await once(child, 'message')) as [Heard];
  child.disconnect();
  if (open !== readers || delaysMs.length !== (readers && calls)) throw new Error('A reader missed a verdict.');
  return { rate, cpuMs, delaysMs };
}

async function stream(scene: Scene): Promise<void> {
  await round(scene, 1, 0);
  const [none, hundred]: [Round[], Round[]] = [[], []];
  for (let turn = 0; turn < ROUNDS; turn++) {
    // The order alternates, as the daemon and the simulator slow a little with every session.
    for (const readers of turn % 2 ? [100, 0] : [0, 100])
      (readers ? hundred : none).push(await round(scene, readers, 0));
  }
  console.log(`| Median of ${ROUNDS} rounds | No readers | 100 readers | Change |\n| --- | --- | --- | --- |`);
  for (const [work, key, digits] of [
    ['Approvals a second', 'rate', 0],
    ["The daemon's CPU for one (ms)", 'cpuMs', 3],
  ] as const) {
    const [a = 0, b = 0] = [none, hundred].map((rounds) =>
      quantile(
        rounds.map((one) => one[key]),
        0.5,
      ),
    );
    console.log(`| ${work} | ${a.toFixed(digits)} | ${b.toFixed(digits)} | ${(100 * (b / a - 1)).toFixed(1)}% |`);
  }

  console.log(
    '\n| From a verdict to its reader | Approvals a second | p50 (ms) | p99 (ms) |\n| --- | --- | --- | --- |',
  );
  const loads = {
    '1 reader': await round(scene, 1, 600),
    '100 readers': await round(scene, 100, 600),
    '100 readers, flat out': hundred.at(-1)!,
  };
  for (const [name, { rate, delaysMs }] of Object.entries(loads)) {
    console.log(`| ${name} | ${rate.toFixed(0)} | ${quantile(delaysMs, 0.5)} | ${quantile(delaysMs, 0.99)} |`);
  }
}

async function timed(url: string): Promise<number> {
  const start = performance.now();
  const reply = await fetch(url, { headers: { authorization: `Bearer ${TOKEN}` } });
  const body = await reply.text();
  if (!reply.ok) throw new Error(`${url}: ${body}`);
  return performance.now() - start;
}

async function lists({ url }: Scene): Promise<void> {
  // These wait for the views that a journal written from outside lacks.
  for (const path of PATHS) await timed(`${url}/api${path}`);
  console.log(
    `\n| On ${ENTRIES.toLocaleString('en-US')} entries | Median (ms) | Slowest of 9 (ms) |\n| --- | --- | --- |`,
  );
  for (const path of PATHS) {
    const times = [];
    for (let run = 0; run < 9; run++) times.push(await timed(`${url}/api${path}`));
    const name = path.replace(/=\d{4}-[^&]*/g, '=…');
    console.log(`| \`${name}\` | ${quantile(times, 0.5).toFixed(1)} | ${Math.max(...times).toFixed(1)} |`);
  }

  let reported = false;
  const probes: number[] = [];
  const report = timed(`${url}/api${PATHS.at(-1)}`).finally(() => (reported = true));
  while (!reported) probes.push(await timed(`${url}/healthz`));
  await report;
  console.log(
    `\nDuring a report, the slowest of ${probes.length} other requests took ${Math.max(...probes).toFixed(1)} ms.`,
  );
}

/** Does the singleton jobs that a daemon would have kept up with as the journal grew. */
async function prepare(location: string): Promise<void> {
  await writeLargeJournal(location, { entries: ENTRIES });
  const store = await openJournal(location, { create: false });
  const blocks = (await Rollups.open(store, await caughtUpFindings(store))).rollUp();
  while (!(await blocks.next()).done);
  await store.close();
}

const folder = mkdtempSync(join(tmpdir(), 'bridge-bench-'));
try {
  if (ROUNDS > 0) await withDaemon(join(folder, 'empty.db'), stream);
  await prepare(join(folder, 'large.db'));
  await withDaemon(join(folder, 'large.db'), lists);
} finally {
  rmSync(folder, { recursive: true });
}
