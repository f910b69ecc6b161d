// What findings cost: a rebuild as a user would run it, lists afterwards, and their share of an approval's CPU time.
import { spawnSync } from 'node:child_process';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import { startControlPlane } from '../fixtures/control-plane.js';
import { shell, startSimulator } from '../fixtures/simulator/index.js';
import { openFindings } from '../src/insights/findings/store/findings.js';
import { clearTables, tablesOf } from '../src/insights/findings/store/tables.js';
import { FindingsWriter } from '../src/insights/findings/store/writer.js';
import type { Entry } from '../src/journal/journal.js';
import { openJournal } from '../src/journal/store/open.js';
import { writeLargeJournal } from './support/large-journal.js';
import { startSubject } from './support/subject.js';

const ENTRIES = Number(process.argv[2] ?? 1_000_000);
const BUSY = 200;
const CHAIN = 20;
const LONGEST_RUN_MS = 120_000;
/** About what a busy daemon appends between two steps. */
const ENTRIES_PER_STEP = 1000;
const MAIN = fileURLToPath(new URL('../src/cli/main.js', import.meta.url));

type Rows = [work: string, figure: string][];

async function msOf(work: () => unknown): Promise<number> {
  const start = performance.now();
  await work();
  return performance.now() - start;
}

async function rebuild(location: string): Promise<Rows> {
  await writeLargeJournal(location, { entries: ENTRIES });
  const rebuildMs = await msOf(() => {
    const { status, stderr } = spawnSync(process.execPath, [MAIN, 'findings', 'rebuild'], {
      env: { BRIDGE_STORE: location },
    });
    if (status !== 0) throw new Error(String(stderr));
  });
  const store = await openJournal(location, { create: false });
  const findings = await openFindings(store);
  const list = (filter: object) => () => findings.list(filter, { page: 1, limit: 100 });
  const reads = [
    list({}),
    list({ status: 'OPEN', severity: 'HIGH' }),
    list({ since: new Date(0) }),
    () => findings.trustScores(),
  ];
  let slowest = 0;
  for (const read of reads) slowest = Math.max(slowest, await msOf(read));
  const { meta } = await list({})();
  await store.close();
  return [
    [
      `Rebuild from ${ENTRIES.toLocaleString('en')} entries, with ${meta.total} incidents`,
      `${(rebuildMs / 1000).toFixed(1)} s`,
    ],
    ['The slowest list of incidents or scores', `${slowest.toFixed(1)} ms`],
  ];
}

async function daemonCpuMs(location: string): Promise<number> {
  const simulator = await startSimulator({ contract: 'new-turn', logRequests: false });
  const controlPlane = await startControlPlane({ record: false });
  const script = Array.from({ length: CHAIN }, (_, step) => ({ calls: [shell(`touch /srv/file-${step}`)] }));
  const subject = startSubject('bridge', {
    ...controlPlane.env,
    TRUEFORGE_BASE_URL: simulator.url,
    BRIDGE_STORE: location,
  });
  const deadline = performance.now() + LONGEST_RUN_MS;
  async function until(isDone: () => boolean): Promise<void> {
    for (; !isDone(); await sleep(5)) if (performance.now() > deadline) throw new Error('The daemon did not finish.');
  }
  try {
    await until(() => simulator.count() > 0);
    const before = await subject.cpuMs();
    for (let count = 0; count < BUSY; count++) simulator.run(script);
    await until(() => simulator.waits.length >= BUSY * CHAIN);
    return (await subject.cpuMs()) - before;
  } finally {
    await subject.stop();
    await Promise.all([simulator.stop(), controlPlane.close()]);
  }
}

/** The daemon's work on findings, done again by itself on the entries that the daemon wrote. */
async function derivingCpuMs(location: string): Promise<number> {
  const store = await openJournal(location, { create: false });
  const entries: Entry[] = [];
  for await (const entry of store.read()) entries.push(entry);
  const db = await tablesOf(store);
  await clearTables(db);
  const writer = await FindingsWriter.load(store, db);
  const before = process.cpuUsage();
  while (entries.length > 0) {
    const atHand = entries.splice(0, ENTRIES_PER_STEP);
    await writer.advance(atHand.at(-1)!.seq, atHand);
  }
  await writer.save();
  const { user, system } = process.cpuUsage(before);
  await store.close();
  return (user + system) / 1000;
}

async function share(location: string): Promise<Rows> {
  const [all, ours] = [await daemonCpuMs(location), await derivingCpuMs(location)];
  const each = (ms: number): string => `${((1000 * ms) / (BUSY * CHAIN)).toFixed(0)} µs`;
  return [
    [
      "Findings' share of an approval's CPU time",
      `${((100 * ours) / all).toFixed(1)}% (${each(ours)} of ${each(all)})`,
    ],
  ];
}

const folder = mkdtempSync(join(tmpdir(), 'bridge-bench-'));
try {
  const rows = [...(await share(join(folder, 'busy.db'))), ...(await rebuild(join(folder, 'large.db')))];
  console.log('| Work | Result |\n| --- | --- |');
  for (const [work, figure] of rows) console.log(`| ${work} | ${figure} |`);
} finally {
  rmSync(folder, { recursive: true, force: true });
}
