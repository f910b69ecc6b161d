// `serve` with every adapter under a steady load. It is killed now and then in the first half, and its memory is watched
// in the second. At the end, what the tools ran is held against the journal. The argument is the length in minutes.
import { execFileSync } from 'node:child_process';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import { freePort } from '../fixtures/free-port.js';
import { startMcpServer } from '../fixtures/mcp-server.js';
import { type SimulatedSession, startSimulator } from '../fixtures/simulator/index.js';
import { DecisionClient } from '../src/adapters/agents/client.js';
import { openJournal } from '../src/journal/store/open.js';
import { messageOf } from '../src/util/errors.js';
import { closeConnections } from './support/chat-load.js';
import { askingAgent, mcpAgent, modelAgent, type SoakAgent, trueForgeAgent } from './support/soak-agents.js';
import { startProgram, startSubject, type Subject } from './support/subject.js';

const MINUTES = Number(process.argv[2] ?? 30);
const ROWS = 10;
const KILLS_A_ROW = 3;
const MAIN = new URL('../src/cli/main.js', import.meta.url);
const SOPS = fileURLToPath(new URL('../fixtures/sops', import.meta.url));
const TOKEN = 'a-token-for-the-benchmark';
const headers = { authorization: `Bearer ${TOKEN}` };

const folder = mkdtempSync(join(tmpdir(), 'bridge-bench-'));
const simulator = await startSimulator({ contract: 'new-turn', logRequests: false });
const mcpServer = await startMcpServer();
const [port, gatewayPort, proxyPort, providerPort] = [
  await freePort(),
  await freePort(),
  await freePort(),
  await freePort(),
];
const [url, upstream] = [`http://127.0.0.1:${port}`, `http://127.0.0.1:${providerPort}`];
const env = {
  ...{ TRUEFORGE_BASE_URL: simulator.url, BRIDGE_STORE: join(folder, 'soak.db'), BRIDGE_TOKEN: TOKEN },
  ...{ BRIDGE_PORT: `${port}`, BRIDGE_GATEWAY_PORT: `${gatewayPort}`, BRIDGE_PROXY_PORT: `${proxyPort}` },
  ...{ BRIDGE_OPENAI_URL: `${upstream}/v1`, BRIDGE_ANTHROPIC_URL: upstream, BRIDGE_GOOGLE_URL: upstream },
};
const command = (...args: string[]): string =>
  execFileSync(process.execPath, [fileURLToPath(MAIN), ...args], { env, encoding: 'utf8', stdio: 'pipe' }).trim();

const mcpFile = join(folder, 'mcp.json');
writeFileSync(mcpFile, JSON.stringify({ mcpServers: { shop: { url: mcpServer.url } } }));
const key = command('keys', 'create', 'soak', '--role', 'agent');
const start = (): Subject => startProgram('serve', MAIN, ['serve', '--local', '--sops', SOPS, '--mcp', mcpFile], env);
const provider = startSubject('provider', { BRIDGE_PROXY_PORT: String(providerPort) });
let serve = start();

const live = new Set<SimulatedSession>();
const client = new DecisionClient({ url, key });
const agents = [
  trueForgeAgent(simulator, `http://127.0.0.1:${gatewayPort}`, live),
  mcpAgent(mcpServer, `${url}/mcp/shop`, key),
  modelAgent(proxyPort),
  askingAgent(client, 'api'),
  askingAgent(client, 'hook'),
];
const working = new Set<Promise<unknown>>();
const counts = { kills: 0, holds: 0, cutOff: 0 };
/** Work that failed though no kill can explain it. */
const faults: string[] = [];
let calmFrom = Infinity;

function begin(agent: SoakAgent): void {
  const work = agent.work().catch((error: unknown) => {
    counts.cutOff++;
    if (Date.now() > calmFrom) faults.push(`${agent.sources[0]}: ${messageOf((error as Error).cause ?? error)}`);
  });
  working.add(work);
  void work.then(() => working.delete(work));
}

async function approveHolds(): Promise<void> {
  const { data } = (await (await fetch(`${url}/api/holds`, { headers })).json()) as { data: { hold_id: string }[] };
  for (const { hold_id } of data)
    if ((await fetch(`${url}/api/holds/${hold_id}/approve`, { method: 'POST', headers })).ok) counts.holds++;
}

/** Half of the finished sessions are deleted, and the rest stay in the server's list. */
function retire(): void {
  for (const session of live) {
    if (session.status !== 'done' && session.status !== 'new') continue;
    live.delete(session);
    if (live.size % 2 === 0) session.delete();
  }
}

const tend = (): Promise<void> => approveHolds().then(retire, retire);

async function repeat(perSecond: number, end: number, work: () => unknown): Promise<void> {
  for (let due = Date.now(); Math.max(due, Date.now()) < end; due += 1000 / perSecond) {
    await sleep(Math.max(0, due - Date.now()));
    await work();
  }
}

async function ready(): Promise<void> {
  while (!(await fetch(`${url}/readyz`).catch(() => undefined))?.ok) await sleep(100);
}

async function kill(rowMs: number): Promise<void> {
  for (let left = KILLS_A_ROW; left > 0; left--, counts.kills++) {
    await sleep(rowMs / (KILLS_A_ROW + 1));
    await serve.stop();
    serve = start();
    await ready();
  }
}

/** A hook's verdict also records the agent's folder among the arguments, so calls are told apart by these two. */
function nameOf(input: unknown): string {
  const { command, order } = input as { command?: string; order?: string };
  return command ?? order!;
}

/** For each call's name, how often the journal's last word on such a call is an allow. */
async function allowedBy(sources: readonly string[]): Promise<Map<string, number>> {
  const store = await openJournal(env.BRIDGE_STORE, { create: false });
  const standing = new Map<string, string | undefined>();
  for await (const { event } of store.read({ events: ['verdict'] })) {
    if (event.event !== 'verdict' || !sources.includes(event.source)) continue;
    const call = `${event.session_id} ${event.source_event_id} ${event.tool_call_id}`;
    standing.set(call, event.decision === 'allow' ? nameOf(event.input) : undefined);
  }
  await store.close();
  const allowed = new Map<string, number>();
  for (const input of standing.values()) if (input) allowed.set(input, (allowed.get(input) ?? 0) + 1);
  return allowed;
}

/** Prints a row, and says whether the tools and the journal agree. */
async function compare(agent: SoakAgent): Promise<boolean> {
  const left = await allowedBy(agent.sources);
  const total = (sign: number): number => [...left.values()].reduce((sum, n) => sum + Math.max(0, sign * n), 0);
  const [allowed, ran] = [total(1), agent.ran().map(nameOf)];
  for (const input of ran) left.set(input, (left.get(input) ?? 0) - 1);
  const [neverRan, notAllowed] = [total(1), total(-1)];
  console.log(`| ${agent.sources.join(', ')} | ${allowed} | ${ran.length} | ${notAllowed} | ${neverRan} |`);
  return allowed > 0 && notAllowed === 0 && neverRan <= (agent.losesCutCalls ? counts.cutOff : 0);
}

try {
  await ready();
  console.log(`| Minute | Kills | Work cut off | Resident (MB) | Live heap (MB) |\n|${' --- |'.repeat(5)}`);
  const rowMs = (MINUTES * 60_000) / ROWS;
  for (let row = 1; row <= ROWS; row++) {
    const end = Date.now() + rowMs;
    if (row === ROWS / 2 + 1) calmFrom = Date.now();
    await Promise.all([
      ...agents.map((agent) => repeat(agent.perSecond, end, () => begin(agent))),
      repeat(1, end, tend),
      row <= ROWS / 2 && kill(rowMs),
    ]);
    const { rss, liveHeap } = await serve.ask('memory');
    const memory = `${(rss / 2 ** 20).toFixed(0)} | ${(liveHeap / 2 ** 20).toFixed(1)}`;
    console.log(`| ${((row * MINUTES) / ROWS).toFixed(1)} | ${counts.kills} | ${counts.cutOff} | ${memory} |`);
  }

  for (let tries = 120; live.size + working.size > 0 && tries > 0; tries--) await sleep(1000).then(tend);
  console.log(`\n${counts.holds} holds were approved. ${live.size + working.size} pieces of work did not finish.\n`);
  console.log(`| Source | Allowed | Ran | Ran twice or unallowed | Allowed, and never ran |\n|${' --- |'.repeat(5)}`);
  let isRight = live.size + working.size + faults.length === 0;
  for (const agent of agents) isRight = (await compare(agent)) && isRight;
  console.log(`\n${command('verify')}`);
  for (const fault of new Set(faults)) console.log(`Failed after the last kill: ${fault}`);
  if (!isRight) throw new Error(`The tools and the journal disagree. The store is kept in ${folder}.`);
  rmSync(folder, { recursive: true });
} finally {
  closeConnections();
  mcpServer.close();
  await Promise.all([serve.stop(), provider.stop(), simulator.stop()]);
}
