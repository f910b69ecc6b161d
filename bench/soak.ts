// The memory of a daemon and a proxy on one store, under a steady load. The argument is its length in minutes.
import { get } from 'node:http';
import { setTimeout as sleep } from 'node:timers/promises';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { startControlPlane } from '../fixtures/control-plane.js';
import { freePort } from '../fixtures/free-port.js';
import { oneByOne, type Script, shell, type SimulatedSession, startSimulator } from '../fixtures/simulator/index.js';
import { ask, closeConnections, question } from './support/chat-load.js';
import { RULES, until } from './support/scene.js';
import { startSubject, type Subject } from './support/subject.js';

const MINUTES = Number(process.argv[2] ?? 10);
const ROWS = 10;
/** Enough to fill the largest bounded memory, the detectors' 10,000 sessions, well before the end. */
const SESSIONS_A_SECOND = 40;
const MODEL_REQUESTS_A_SECOND = 20;
const SOPS = fileURLToPath(new URL('../fixtures/sops', import.meta.url));
const TOKEN = 'a-token-for-the-benchmark';
const headers = { authorization: `Bearer ${TOKEN}` };

/** Three calls that no other session makes. One session in five is denied a call, and one in twenty has one held. */
function scriptOf(n: number): Script {
  const calls = [0, 1, 2].map((step) => shell(`grep -c "order ${n}" /var/log/shop-${step}.log`));
  if (n % 5 === 0) calls[1] = shell(`git push origin fix-${n}`);
  if (n % 20 === 1) calls[2] = { tool: 'refund', input: { order: n, amount: 900 } };
  return oneByOne(...calls).map((message) => ({ ...message, thinkMs: 150 }));
}

const folder = mkdtempSync(join(tmpdir(), 'bridge-bench-'));
const simulator = await startSimulator({ contract: 'new-turn', logRequests: false });
const controlPlane = await startControlPlane({ rules: RULES, record: false });
const [port, proxyPort, providerPort] = [await freePort(), await freePort(), await freePort()];
const [api, upstream] = [`http://127.0.0.1:${port}/api`, `http://127.0.0.1:${providerPort}`];
const env = {
  ...controlPlane.env,
  ...{ TRUEFORGE_BASE_URL: simulator.url, BRIDGE_STORE: join(folder, 'soak.db'), BRIDGE_TOKEN: TOKEN },
  ...{ BRIDGE_OPENAI_URL: `${upstream}/v1`, BRIDGE_ANTHROPIC_URL: upstream, BRIDGE_GOOGLE_URL: upstream },
  ...{ INTUTIC_SOPS_DIR: SOPS, BRIDGE_FILTERS_DIR: SOPS },
};
const provider = startSubject('provider', { BRIDGE_PROXY_PORT: String(providerPort) });
const daemon = startSubject('bridge', { ...env, BRIDGE_PORT: String(port) });
const proxy = startSubject('proxy', { ...env, BRIDGE_PROXY_PORT: String(proxyPort) });

const live = new Set<SimulatedSession>();
const counts = { sessions: 0, holds: 0, modelRequests: 0, streamedBytes: 0 };
const asked = question('call', 10_000);

async function approveHolds(): Promise<void> {
  const { data } = (await (await fetch(`${api}/holds`, { headers })).json()) as { data: { hold_id: string }[] };
  for (const { hold_id } of data) {
    const reply = await fetch(`${api}/holds/${hold_id}/approve`, { method: 'POST', headers });
    if (!reply.ok) throw new Error(await reply.text());
    counts.holds++;
  }
}

/** Half of the finished sessions are deleted, and the rest stay in the server's list. */
function retire(): void {
  for (const session of live) {
    if (session.status !== 'done') continue;
    live.delete(session);
    if (live.size % 2 === 0) session.delete();
  }
}

async function repeat(perSecond: number, end: number, work: () => unknown): Promise<void> {
  for (let due = Date.now(); Math.max(due, Date.now()) < end; due += 1000 / perSecond) {
    await sleep(Math.max(0, due - Date.now()));
    await work();
  }
}

async function memoryOf(subject: Subject): Promise<string> {
  const { rss, liveHeap } = await subject.ask('memory');
  return `${(rss / 2 ** 20).toFixed(0)} | ${(liveHeap / 2 ** 20).toFixed(1)}`;
}

try {
  await until(() => simulator.count() > 0);
  for (let tries = 100; !(await ask({ port: proxyPort }, asked).catch(() => 0)) && tries > 0; tries--) await sleep(100);
  get(`${api}/verdicts`, { headers }, (stream) =>
    stream.on('data', (chunk: Buffer) => (counts.streamedBytes += chunk.length)).on('error', () => undefined),
  );

  console.log('| Minute | Sessions | Answers | Daemon: resident (MB) | Live heap | Proxy: resident (MB) | Live heap |');
  console.log(`|${' --- |'.repeat(7)}`);
  for (let row = 1; row <= ROWS; row++) {
    const end = Date.now() + (MINUTES * 60_000) / ROWS;
    await Promise.all([
      repeat(SESSIONS_A_SECOND, end, () => live.add(simulator.run(scriptOf(counts.sessions++), { agent: 'ops' }))),
      repeat(MODEL_REQUESTS_A_SECOND, end, () => ask({ port: proxyPort }, asked).then(() => counts.modelRequests++)),
      repeat(1, end, () => approveHolds().then(retire)),
    ]);
    const memory = `${await memoryOf(daemon)} | ${await memoryOf(proxy)}`;
    console.log(
      `| ${((row * MINUTES) / ROWS).toFixed(1)} | ${counts.sessions} | ${simulator.waits.length} | ${memory} |`,
    );
  }

  for (let tries = 30; live.size > 0 && tries > 0; tries--) await sleep(1000).then(approveHolds).then(retire);
  if (live.size > 0) throw new Error(`${live.size} sessions did not finish.`);
  const streamed = (counts.streamedBytes / 2 ** 20).toFixed(0);
  console.log(
    `\n${counts.holds} holds approved, ${counts.modelRequests} model requests, ${streamed} MB of verdicts streamed.`,
  );
} finally {
  closeConnections();
  await Promise.all([daemon, proxy, provider].map((subject) => subject.stop()));
  await Promise.all([simulator.stop(), controlPlane.close()]);
  rmSync(folder, { recursive: true });
}
