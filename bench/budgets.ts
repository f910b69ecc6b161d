// What a budget costs a request, beside the trace that every request writes.
import { randomUUID } from 'node:crypto';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { followFold } from '../src/journal/fold.js';
import { Follower } from '../src/journal/follower.js';
import type { Trace } from '../src/journal/proxy-events.js';
import { openJournal } from '../src/journal/store/open.js';
import { Budgets } from '../src/insights/spend/budgets.js';
import { ledgerFold } from '../src/insights/spend/ledger.js';
import { Meter } from '../src/insights/spend/meter.js';
import { Prices } from '../src/insights/spend/prices.js';

const REQUESTS = 5000;
const payer = { workspace: 'web', member: 'builds', key: 'ci' };
const prices = Prices.load();

/** Each request reserves about $12 and costs next to nothing, so under a limit of $500 every one is journalled. */
const CASES: [string, number | null][] = [
  ['no budget', null],
  ['far from the limit', 1e6],
  ['near the limit', 500],
];

async function measure(limit_usd: number | null, atOnce: number): Promise<{ rate: number; waitUs: number }> {
  const folder = mkdtempSync(join(tmpdir(), 'bridge-bench-'));
  const store = await openJournal(join(folder, 'bridge.db'), { create: true });
  const follower = new Follower(store, 0);
  store.commits.subscribe((entries) => follower.offer(entries));
  const budgets = new Budgets((await followFold(store, follower, ledgerFold)).state, store, follower);
  const at = new Date().toISOString();
  const by = { name: 'bench', via: 'store' } as const;
  await store.append([
    { event: 'budget_set', at, account: { scope: 'key', key: 'ci' }, period: 'daily', limit_usd, by },
  ]);

  const waits: number[] = [];
  async function client(): Promise<void> {
    while (waits.length < REQUESTS) {
      const traceId = randomUUID();
      const start = performance.now();
      const meter = new Meter({ traceId, payer, api: 'openai-chat', model: 'gpt-4o' }, prices, budgets);
      const refusal = await meter.reserve({ inputBytes: 10_000, maxOutputTokens: 1e6 });
      if (refusal) throw new Error(refusal.message);
      waits.push(performance.now() - start);
      meter.report({ prompt_tokens: 10, completion_tokens: 10 });
      meter.end('whole');
      await store.append([{ event: 'trace', at, traceId, ...payer, ...meter.totals() } as Trace]);
    }
  }
  const start = performance.now();
  await Promise.all(Array.from({ length: atOnce }, client));
  const rate = waits.length / (performance.now() - start);
  await store.close();
  rmSync(folder, { recursive: true });
  return { rate, waitUs: waits.sort((a, b) => a - b)[waits.length >> 1]! * 1000 };
}

await measure(1e6, 32);
console.log('| Budget | Wait before the request, p50, µs | Rate, 32 at once |\n| --- | --- | --- |');
let base: number | undefined;
for (const [name, limit] of CASES) {
  const [{ waitUs }, { rate }] = [await measure(limit, 1), await measure(limit, 32)];
  console.log(`| ${name} | ${waitUs.toFixed(0)} | ${(rate / (base ??= rate)).toFixed(2)}× |`);
}
