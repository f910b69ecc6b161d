// The store on a large journal: its size, appends, signing, pages, start-up, an idle daemon, a backup, `erase` and `archive`.
// Arguments: the number of entries, then `sqlite`, `postgres` or both.
import { execFile, execFileSync, fork } from 'node:child_process';
import { hash } from 'node:crypto';
import { once } from 'node:events';
import { mkdtempSync, rmSync, statSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import { queryPostgres, startPostgres } from '../fixtures/postgres.js';
import { startSimulator } from '../fixtures/simulator/index.js';
import type { JournalEvent } from '../src/journal/events.js';
import { type Fold, loadFold } from '../src/journal/fold.js';
import type { EntryFilter, Snapshot } from '../src/journal/journal.js';
import { CheckpointFile } from '../src/journal/signing/checkpoint-file.js';
import { newSigningKey, Signer } from '../src/journal/signing/signer.js';
import { isPostgres } from '../src/journal/store/location.js';
import { openJournal } from '../src/journal/store/open.js';
import { Checkpoints } from '../src/service/integrity/checkpoints.js';
import { history, writeLargeJournal } from './support/large-journal.js';

const ENTRIES = Number(process.argv[2] ?? 1_000_000);
const KINDS = process.argv.length > 3 ? process.argv.slice(3) : ['sqlite', 'postgres'];
const MAIN = fileURLToPath(new URL('../src/cli/main.js', import.meta.url));
const PROBE = 'data:text/javascript,process.on("message",()=>process.send(process.cpuUsage()))';
const TELL_PEAK = 'data:text/javascript,process.on("exit",()=>console.error(process.resourceUsage().maxRSS))';
const SIGNING_ROUNDS = 180;

const daysAgo = (days: number): Date => new Date(Date.now() - days * 86_400_000);
const PAGES: Record<string, EntryFilter> = {
  verdicts: { events: ['verdict'] },
  'an old session': { events: ['verdict'], sessionId: 'session-7' },
  holds: { events: ['verdict'], decision: 'hold' },
  'rare events': { events: ['halt', 'key_created', 'hold_decision'] },
  'a day long ago': { events: ['verdict'], since: daysAgo(26), until: daysAgo(25) },
  'a tool that never ran': { events: ['verdict'], tool: 'none' },
  'text that is nowhere': { contains: 'nowhere to be found' },
  'text that is not ASCII': { contains: 'нигде' },
  'text in traces': { events: ['trace'], contains: 'nowhere to be found' },
};

type Figures = Record<string, number>;

async function msOf(work: () => unknown): Promise<number> {
  const start = performance.now();
  await work();
  return performance.now() - start;
}

async function bytesOf(location: string): Promise<number> {
  if (!isPostgres(location)) return statSync(location).size;
  const [row] = await queryPostgres<{ size: string }>(location, `select pg_total_relation_size('entries') as size`);
  return Number(row?.size);
}

const idLike = (text: string, length: number): string => hash('sha256', text, 'base64url').slice(0, length);

/** TrueForge's ids have 26 characters, and OpenAI's for a call 29. */
const withRealIds = (event: JournalEvent): JournalEvent =>
  JSON.parse(
    JSON.stringify(event)
      .replace(/"(session|turn|message)-\d+(-next)?"/g, (id) => `"${idLike(id, 26)}"`)
      .replace(/"call_\d+"/g, (id) => `"call_${idLike(id, 24)}"`),
  ) as JournalEvent;

/** Calls that are allowed, each with its four entries and a short command. */
async function approvals(location: string): Promise<Figures> {
  const routine = ['verdict', 'intent', 'delivery', 'finished'];
  const events = [...history({ entries: 100_000 })].filter(({ event }) => routine.includes(event)).map(withRealIds);
  const calls = events.filter(({ event }) => event === 'intent').length;
  const store = await openJournal(location, { create: true });
  const ms = await msOf(async () => {
    for (let start = 0; start < events.length; start += 40) await store.append(events.slice(start, start + 40));
  });
  await store.close();
  return {
    'Bytes stored for each call': (await bytesOf(location)) / calls,
    'Calls appended a second': (calls * 1000) / ms,
  };
}

/** A busy service keeps a checkpoint each second, and journals one each minute, however many calls it judges. */
async function signing(location: string, folder: string): Promise<Figures> {
  const store = await openJournal(location, { create: true });
  const path = join(folder, `signing-${hash('sha256', location)}`);
  const files = { newest: new CheckpointFile(path), lossNote: new CheckpointFile(`${path}.loss`) };
  // A service has its views in memory.
  const views = new Map<string, Promise<unknown>>();
  const view = <State>(fold: Fold<State>): Promise<Snapshot<State>> =>
    views.set(fold.name, views.get(fold.name) ?? loadFold(store, fold)).get(fold.name) as Promise<Snapshot<State>>;
  const checkpoints = new Checkpoints({ store, files, view, signer: new Signer(newSigningKey()) });
  let cpuMs = 0;
  for (let second = 1; second <= SIGNING_ROUNDS; second++) {
    await store.append([{ event: 'clock', at: new Date().toISOString() }]);
    const before = process.cpuUsage();
    await checkpoints.keep();
    if (second % 60 === 0) await checkpoints.sign(await store.headSeq());
    const { user, system } = process.cpuUsage(before);
    cpuMs += (user + system) / 1000;
  }
  await store.close();
  return { 'Signing (ms of CPU in each second)': cpuMs / SIGNING_ROUNDS };
}

async function pages(location: string): Promise<Figures> {
  const store = await openJournal(location, { create: false });
  const figures: Figures = {};
  for (const [name, filter] of Object.entries(PAGES)) {
    figures[`A page of ${name} (ms)`] = await msOf(() => store.page(filter, { limit: 100 }));
  }
  await store.close();
  return figures;
}

/** A command's time and memory, and the appends that this process makes beside it, 50 a second. */
async function besideAppends(what: string, env: NodeJS.ProcessEnv, args: string[]): Promise<Figures> {
  const store = await openJournal(env.BRIDGE_STORE!, { create: false });
  const waits: number[] = [];
  let isOver = false;
  let peakKb = NaN;
  // Through a shell, since Linux counts a parent's memory in its child's peak.
  const line = ['-c', '"$@"; exit', 'sh', process.execPath, '--import', TELL_PEAK, MAIN, ...args];
  const command = msOf(async () => (peakKb = Number((await promisify(execFile)('/bin/sh', line, { env })).stderr)));
  void command.catch(() => undefined).then(() => (isOver = true));
  for (; !isOver; await sleep(20))
    waits.push(await msOf(() => store.append([{ event: 'clock', at: new Date().toISOString() }])));
  await store.close();
  waits.sort((a, b) => b - a);
  return {
    [`${what} (s)`]: (await command) / 1000,
    [`${what}: peak memory (MB)`]: peakKb / 1024,
    [`${what}: an append's wait, p99 (ms)`]: waits[Math.floor(waits.length / 100)]!,
    [`${what}: the longest (ms)`]: waits[0]!,
  };
}

async function forgetting(env: NodeJS.ProcessEnv, file: string): Promise<Figures> {
  const erase = ['erase', '--reason', 'A benchmark.', '--yes'];
  // A live service would have derived them already.
  execFileSync(process.execPath, [MAIN, 'findings', 'list'], { env, stdio: 'ignore' });
  const figures = {
    ...(await besideAppends('erase a session', env, [...erase, '--session', 'session-7'])),
    ...(await besideAppends('erase a fifth of the calls', env, [...erase, '--text', 'kubectl'])),
  };
  const size = await bytesOf(env.BRIDGE_STORE!);
  return {
    ...figures,
    ...(await besideAppends('archive two thirds', env, ['archive', '--before', '10d', file])),
    'Its size after that (%)': (100 * (await bytesOf(env.BRIDGE_STORE!))) / size,
  };
}

/** Starts a daemon, lets it idle, and kills it. */
async function life(env: NodeJS.ProcessEnv, idleMs: number): Promise<{ startMs: number; idleCpu: number }> {
  const daemon = fork(MAIN, ['run', '--local'], { cwd: tmpdir(), env, execArgv: ['--import', PROBE], silent: true });
  const exited = once(daemon, 'exit');
  const cpuMs = async (): Promise<number> => {
    daemon.send('usage');
    const [{ user, system }] = (await once(daemon, 'message')) as [NodeJS.CpuUsage];
    return (user + system) / 1000;
  };
  const listening = new Promise((resolve, reject) => {
    daemon.stdout?.on('data', (text: Buffer) => text.includes('"event":"listening"') && resolve(undefined));
    daemon.stderr?.on('data', (text: Buffer) => reject(new Error(text.toString())));
  });
  const startMs = await msOf(() => listening);
  const before = await cpuMs();
  await sleep(idleMs);
  const idleCpu = (100 * ((await cpuMs()) - before)) / idleMs;
  daemon.kill('SIGKILL');
  await exited;
  return { startMs, idleCpu };
}

async function measure(newStore: () => Promise<string>, folder: string, trueforge: string): Promise<Figures> {
  const [empty, original, restored] = [await newStore(), await newStore(), await newStore()];
  const backup = join(folder, 'backup.jsonl');
  const envOf = (BRIDGE_STORE: string): NodeJS.ProcessEnv => ({
    ...{ BRIDGE_STORE, BRIDGE_TOKEN: 'a-token-for-the-benchmark', BRIDGE_PORT: '0' },
    ...{
      BRIDGE_SIGNING_KEY: hash('sha256', 'a key'),
      BRIDGE_CHECKPOINT_FILE: join(folder, hash('sha256', BRIDGE_STORE)),
    },
    ...{ TRUEFORGE_BASE_URL: trueforge, INTUTIC_CONTROL_PLANE_URL: 'http://127.0.0.1:9' },
  });
  const seconds = async (store: string, ...args: string[]): Promise<number> =>
    (await msOf(() => execFileSync(process.execPath, [MAIN, ...args], { env: envOf(store) }))) / 1000;

  await writeLargeJournal(original, { entries: ENTRIES });
  const figures = {
    ...(await approvals(await newStore())),
    ...(await signing(await newStore(), folder)),
    'export (s)': await seconds(original, 'export', backup),
    'import (s)': await seconds(restored, 'import', backup),
    ...(await besideAppends('verify', envOf(restored), ['verify'])),
    ...(await pages(restored)),
    'Start-up after import (ms)': (await life(envOf(restored), 2000)).startMs,
    'Start-up after SIGKILL (ms)': (await life(envOf(restored), 1)).startMs,
  };
  rmSync(backup);
  Object.assign(figures, await forgetting(envOf(restored), backup));
  rmSync(backup);
  const { startMs, idleCpu } = await life(envOf(empty), 10_000);
  return { ...figures, 'Start-up on an empty store (ms)': startMs, 'An idle daemon (% of a core)': idleCpu };
}

const folder = mkdtempSync(join(tmpdir(), 'bridge-bench-'));
const simulator = await startSimulator({ contract: 'new-turn', logRequests: false });
const postgres = KINDS.includes('postgres') ? await startPostgres({ durable: true }) : undefined;
try {
  let files = 0;
  const newFile = (): Promise<string> => Promise.resolve(join(folder, `${++files}.db`));
  const columns: Figures[] = [];
  for (const kind of KINDS) {
    const newStore = postgres && kind === 'postgres' ? () => postgres.newDatabase() : newFile;
    columns.push(await measure(newStore, folder, simulator.url));
  }
  console.log(`| ${ENTRIES} entries | ${KINDS.join(' | ')} |\n| --- |${' --- |'.repeat(KINDS.length)}`);
  for (const work of Object.keys(columns[0]!)) {
    console.log(
      `| ${work} | ${columns.map((figures) => figures[work]?.toFixed(figures[work] < 100 ? 1 : 0)).join(' | ')} |`,
    );
  }
} finally {
  await Promise.all([simulator.stop(), postgres?.remove()]);
  rmSync(folder, { recursive: true });
}
