// The decision API's delay and rate, with the journal on, beside the same process's answer to /healthz.
import { rmSync } from 'node:fs';
import { Pool } from 'undici';
import { startDecider } from './support/decider.js';
import { makeCalls, makeRules, writeSops } from './support/rule-workload.js';

const SECONDS = Number(process.env.BENCH_SECONDS ?? 5);
const CLIENTS = 64;
const RULES = 100;
const WARM_UP = 5000;
const CALLS = makeCalls(1000, 'many tools', 0);

const sops = writeSops(makeRules(RULES, 'many tools'));
const bridge = await startDecider(sops);
const headers = { authorization: `Bearer ${bridge.key}`, 'content-type': 'application/json' };
const pool = new Pool(bridge.url, { connections: CLIENTS });

async function send(path: string, json?: object): Promise<void> {
  const reply = await pool.request({
    path,
    method: json ? 'POST' : 'GET',
    headers,
    body: json && JSON.stringify(json),
  });
  const text = await reply.body.text();
  if (reply.statusCode !== 200) throw new Error(text);
}

let sent = 0;
const decide = (session_id: string): Promise<void> => {
  const { tool, input } = CALLS[(sent += 1) % CALLS.length]!;
  return send('/api/decide', { tool, input, session_id, call_id: `call_${sent}` });
};

async function measure(clients: number, request: (client: number) => Promise<void>): Promise<string[]> {
  const delays: number[] = [];
  const [cpuBefore, start] = [await bridge.cpuMs(), performance.now()];
  async function client(_: unknown, number: number): Promise<void> {
    for (let at; (at = performance.now()) < start + SECONDS * 1000; delays.push(performance.now() - at))
      await request(number);
  }
  await Promise.all(Array.from({ length: clients }, client));
  const rate = (delays.length * 1000) / (performance.now() - start);
  const cpuUs = (((await bridge.cpuMs()) - cpuBefore) * 1000) / delays.length;
  delays.sort((a, b) => a - b);
  const quantiles = [0.5, 0.99].map((share) => `${delays[Math.floor(delays.length * share)]!.toFixed(2)} ms`);
  return [Math.round(rate).toLocaleString('en'), ...quantiles, `${cpuUs.toFixed(0)} µs`];
}

const row = (...cells: string[]): void => console.log(`| ${cells.join(' | ')} |`);

try {
  while (sent < WARM_UP) await measure(CLIENTS, (client) => decide(`warm-up-${client}`));
  row('Requests', 'A second', 'p50', 'p99', "The bridge's CPU for each");
  row('---', '---', '---', '---', '---');
  row('`/healthz`, one client', ...(await measure(1, () => send('/healthz'))));
  row('`/api/decide`, one client', ...(await measure(1, () => decide('alone'))));
  row(`${CLIENTS} clients, a session each`, ...(await measure(CLIENTS, (client) => decide(`session-${client}`))));
  row(`${CLIENTS} clients in one session`, ...(await measure(CLIENTS, () => decide('shared'))));
} finally {
  await pool.destroy();
  await bridge.stop();
  rmSync(sops, { recursive: true });
}
