// The longest that `serve` keeps everyone else waiting while it does one large piece of work.
// The arguments choose among the steps of `large-calls.ts`, `history`, and the adapters.
import { once } from 'node:events';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { freePort } from '../fixtures/free-port.js';
import { type ScriptedCall, shell, startSimulator, together } from '../fixtures/simulator/index.js';
import { PACKS } from '../src/policy/packs.js';
import { chat } from './support/gateway-scene.js';
import { LARGE_STEPS } from './support/large-calls.js';
import { chainOf, until } from './support/scene.js';
import { startSubject, type Subject } from './support/subject.js';

const TURNS = 20_000;
const RULES = `---
packs: ${PACKS.join(', ')}
forbid_after: action:deploy -> action:run_tests
max_calls: shell <= 1000000
window: 1h
---
`;

const sops = mkdtempSync(join(tmpdir(), 'bridge-bench-'));
writeFileSync(join(sops, 'rules.md'), RULES);
const simulator = await startSimulator({ contract: 'new-turn', logRequests: false });
const mcp_servers = [{ name: 'ops', preload: true, require_approval_for_tools: ['@all'] }];
const spec = { ...simulator.setup.defaultSpec, mcp_servers };

let answer = '';
const provider = createServer((request, response) => {
  void text(request).then(() => response.writeHead(200, { 'content-type': 'application/json' }).end(answer));
});
await once(provider.listen(0, '127.0.0.1'), 'listening');
const providerUrl = `http://127.0.0.1:${(provider.address() as AddressInfo).port}`;
const [gatewayPort, proxyPort] = [await freePort(), await freePort()];

async function startService(): Promise<Subject> {
  const reads = simulator.count();
  const subject = startSubject('localGateway', {
    ...{ TRUEFORGE_BASE_URL: simulator.url, INTUTIC_SOPS_DIR: sops, BRIDGE_FILTERS_DIR: sops },
    // Nobody approves a call that is held, as one is that a loaded machine cannot read in time.
    BRIDGE_HOLD_TIMEOUT_MS: '500',
    ...{ BRIDGE_GATEWAY_PORT: String(gatewayPort), BRIDGE_PROXY_PORT: String(proxyPort) },
    ...{ BRIDGE_OPENAI_URL: `${providerUrl}/v1`, BRIDGE_ANTHROPIC_URL: providerUrl, BRIDGE_GOOGLE_URL: providerUrl },
  });
  if (!(await until(() => simulator.count() > reads))) throw new Error('The service did not start.');
  return subject;
}

async function complete(messages: object[], message: object): Promise<string> {
  const choices = [{ index: 0, message: { role: 'assistant', ...message }, finish_reason: 'stop' }];
  answer = JSON.stringify({ id: 'chatcmpl-1', model: 'gpt-4o', choices, usage: { prompt_tokens: 1 } });
  const reply = await fetch(`http://127.0.0.1:${proxyPort}/v1/chat/completions`, {
    method: 'POST',
    headers: { 'content-type': 'application/json', authorization: 'Bearer made-up' },
    body: JSON.stringify({ model: 'gpt-4o', messages }),
  });
  if (!reply.ok) throw new Error(`The proxy answered ${reply.status} ${await reply.text()}`);
  return reply.text();
}

let callIds = 0;

/** Each plays a step to its end, results included, and says how many of its calls were let through. */
const ADAPTERS: Record<string, (calls: ScriptedCall[]) => Promise<number>> = {
  watcher: async (calls) => (await simulator.run(together(...calls)).until('done')).executions.length,
  async gateway(calls) {
    const session = simulator.createSession({ script: together(...calls), spec });
    await chat(`http://127.0.0.1:${gatewayPort}`, session);
    return session.executions.length;
  },
  async proxy(calls) {
    const tool_calls = calls.map(({ tool: name, input }) => ({
      id: `call_${String(++callIds).padStart(24, '0')}`,
      type: 'function',
      function: { name, arguments: JSON.stringify(input) },
    }));
    const asked = { role: 'user', content: 'Go ahead' };
    const released = await complete([asked], { content: null, tool_calls });
    const results = tool_calls.map(({ id }) => ({ role: 'tool', tool_call_id: id, content: 'ok' }));
    const next = {
      id: `call_${++callIds}`,
      type: 'function',
      function: { name: 'shell', arguments: '{"command":"ls"}' },
    };
    await complete([asked, { role: 'assistant', tool_calls }, ...results], { content: null, tool_calls: [next] });
    return released.split('"type":"function"').length - 1;
  },
};

async function report(name: string, subject: Subject, work: () => Promise<number>): Promise<void> {
  await subject.ask('longestStall');
  const start = performance.now();
  const allowed = await work();
  const seconds = (performance.now() - start) / 1000;
  // Findings and the like follow the journal a moment later.
  await sleep(1000);
  const { cpuMs, wallMs } = await subject.ask('longestStall');
  console.log(`| ${name} | ${allowed} | ${seconds.toFixed(1)} | ${cpuMs.toFixed(0)} | ${wallMs.toFixed(0)} |`);
}

/** The service meets a session that has run without it, and now waits for an answer. */
async function history(): Promise<void> {
  const session = simulator.run(chainOf(TURNS + 1), { spec });
  for (let turn = 0; turn < TURNS; turn++) (await session.until('paused')).allow();
  const subject = await startService();
  await report('history, watcher', subject, async () => (await session.until('done')).executions.length - TURNS);
  await report('history, gateway', subject, () => chat(`http://127.0.0.1:${gatewayPort}`, session).then(() => 0));
  await subject.stop();
  session.delete();
}

const words = process.argv.slice(2);
const chosen = (names: string[]): string[] =>
  names.some((name) => words.includes(name)) ? names.filter((name) => words.includes(name)) : names;
const parts = chosen([...Object.keys(LARGE_STEPS), 'history']);

console.log(
  '| Work | Calls allowed | Seconds | Longest stall: CPU ms | On the clock, ms |\n| --- | --- | --- | --- | --- |',
);
// First, so that it is the only session that the service meets.
if (parts.includes('history')) await history();
const steps = Object.entries(LARGE_STEPS).filter(([name]) => parts.includes(name));
if (steps.length > 0) {
  const subject = await startService();
  const adapters = chosen(Object.keys(ADAPTERS));
  // What is loaded at a process's first call is no matter of size.
  for (const adapter of ['watcher', ...adapters]) await ADAPTERS[adapter]!([shell('ls')]);
  for (const [name, step] of steps)
    for (const adapter of adapters) await report(`${name}, ${adapter}`, subject, () => ADAPTERS[adapter]!(step()));
  await subject.stop();
}
await simulator.stop();
provider.close().closeAllConnections();
rmSync(sops, { recursive: true });
