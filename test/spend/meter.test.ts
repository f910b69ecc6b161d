import { randomUUID } from 'node:crypto';
import { join } from 'node:path';
import { afterEach, describe, expect, it } from '@jest/globals';
import { followFold } from '../../src/journal/fold.js';
import { Follower } from '../../src/journal/follower.js';
import { openJournal } from '../../src/journal/store/open.js';
import { Budgets } from '../../src/insights/spend/budgets.js';
import { ledgerFold } from '../../src/insights/spend/ledger.js';
import { Meter } from '../../src/insights/spend/meter.js';
import { Prices } from '../../src/insights/spend/prices.js';
import { bytesAsText, estimatedTokens } from '../../src/insights/spend/size.js';
import { scratch } from '../support/cli.js';

const payer = { workspace: 'w' };
/** A dollar for each thousand tokens. */
const prices = Prices.load({ 'model:dear': { model: 'dear', input: 1000, output: 1000 } });
/** With the margin, $1.20. */
const SIZE = { inputBytes: 2000, maxOutputTokens: 500 };

const stores = [];
afterEach(() => Promise.all(stores.splice(0).map((store) => store.close())));

async function replica(limit_usd, path = join(scratch(), 'bridge.db')) {
  const store = await openJournal(path, { create: true });
  stores.push(store);
  const at = new Date().toISOString();
  const account = { scope: 'workspace', ...payer };
  if (limit_usd !== undefined) await store.append([{ event: 'budget_set', at, account, period: 'daily', limit_usd }]);
  const follower = new Follower(store, (await store.head())?.seq ?? 0);
  store.commits.subscribe((entries) => follower.offer(entries));
  const budgets = new Budgets((await followFold(store, follower, ledgerFold)).state, store, follower);
  function request(model = 'dear') {
    const traceId = randomUUID();
    const meter = new Meter({ traceId, payer, api: 'anthropic', model }, prices, budgets);
    return Object.assign(meter, {
      trace: () => store.append([{ event: 'trace', at, traceId, ...payer, ...meter.totals() }]),
    });
  }
  const burst = (count) => Promise.all(Array.from({ length: count }, () => request().reserve(SIZE)));
  return { store, path, budgets, request, burst };
}

describe('metering', () => {
  async function metered(...attempts) {
    const meter = (await replica()).request();
    for (const [outcome, ...reports] of attempts) {
      await meter.reserve(SIZE);
      reports.forEach((report) => meter.report(report));
      if (outcome !== 'cut') meter.end(outcome);
    }
    return meter.totals();
  }
  const START = { input_tokens: 100, output_tokens: 1 };
  const WHOLE = ['whole', START, { input_tokens: null, output_tokens: 50 }];

  it('merges the reports of one attempt, and adds up attempts', async () => {
    expect(await metered(WHOLE, ['unbilled'], WHOLE)).toEqual({
      rawInputTokens: 200,
      outputTokens: 100,
      actualCostUsd: 0.3,
    });
  });

  it.each([
    ['was cut short', [['cut', START]], 1.2],
    ['ended with no usage', [['whole']], 1.2],
    ['ended with a usage of all zeros', [['whole', { input_tokens: 0, output_tokens: 0 }]], 1.2],
    ['was cut short in its second attempt', [WHOLE, ['cut']], 1.35],
    ['had reported more than the estimate when it was cut', [['cut', { ...START, input_tokens: 2999 }]], 3],
  ])('charges the estimate, and claims no actual cost, for an answer that %s', async (_, attempts, usd) => {
    expect(await metered(...attempts)).toMatchObject({ actualCostUsd: null, estimatedCostUsd: usd });
  });

  it('charges a long stream with no limit for all that was streamed, when it is cut short', async () => {
    const meter = (await replica()).request();
    await meter.reserve({ inputBytes: 0 });
    meter.streamed(50_000);
    expect(meter.totals()).toMatchObject({ actualCostUsd: null, estimatedCostUsd: 60 });
  });

  const picture = Buffer.alloc(3_000_000, 'picture').toString('base64');
  it.each([
    ['a data URL', { image_url: { url: `data:image/png;base64,${picture}` } }, 40_000],
    ['a data field', { source: { type: 'base64', data: picture } }, 40_000],
    ['a data URL in a data field', { data: `data:image/png;base64,${picture}` }, 40_000],
    ['base64 that is sent as text', { text: picture }, 1_000_000],
    ['prose in a data field', { data: 'one '.repeat(1_000_000) }, 1_000_000],
  ])('estimates the tokens of %s', (_, part, tokens) => {
    for (const indent of [0, 1]) {
      expect(estimatedTokens(bytesAsText(Buffer.from(JSON.stringify(part, null, indent))))).toBeCloseTo(tokens, -2);
    }
  });

  it('charges nothing when the provider refused', async () => {
    expect(await metered(['unbilled'])).toEqual({ rawInputTokens: 0, outputTokens: 0, actualCostUsd: 0 });
  });

  it('lets a model with no price through at an unknown cost, unless a budget applies', async () => {
    const meter = (await replica()).request('in-house');
    expect(await meter.reserve(SIZE)).toBeUndefined();
    meter.report(START);
    meter.end('whole');
    expect(meter.totals()).toEqual({ rawInputTokens: 100, outputTokens: 1, actualCostUsd: null });
    expect(await (await replica(10)).request('in-house').reserve(SIZE)).toMatchObject({ code: 'model_not_allowed' });
  });
});

describe('reserving', () => {
  const granted = (refusals) => refusals.filter((refusal) => !refusal).length;

  it('writes nothing far from the limit, and gives back what was not used', async () => {
    const { store, budgets, request } = await replica(1000);
    const meter = request();
    await meter.reserve(SIZE);
    expect([(await store.head()).seq, budgets.leftFor(payer)]).toEqual([1, 998.8]);
    meter.report({ input_tokens: 400, output_tokens: 100 });
    meter.end('whole');
    await meter.trace();
    expect(budgets.leftFor(payer)).toBe(999.5);
  });

  it('shares the last of a budget exactly between replicas that have not heard from each other', async () => {
    const first = await replica(12);
    const second = await replica(undefined, first.path);
    const refusals = (await Promise.all([first.burst(20), second.burst(20)])).flat();
    expect(granted(refusals)).toBe(10);
    expect(refusals.find(Boolean)).toMatchObject({ code: 'BUDGET_EXCEEDED', headers: { 'retry-after': '5' } });
  });

  it('stays within 2% of the limit for each replica, from far away', async () => {
    const first = await replica(600);
    const second = await replica(undefined, first.path);
    const usd = 1.2 * granted((await Promise.all([first.burst(600), second.burst(600)])).flat());
    expect(usd).toBeGreaterThanOrEqual(600);
    expect(usd).toBeLessThanOrEqual(600 * 1.04);
  });

  it('tells a client when a spent budget starts again, and not to retry', async () => {
    const { status, message, headers } = await (await replica(1)).request().reserve(SIZE);
    expect([status, headers['x-should-retry']]).toEqual([429, 'false']);
    expect(message).toContain(
      'The daily budget of workspace w has $1.00 left of $1.00, and this request may cost $1.20.',
    );
    expect(Number(headers['retry-after'])).toBeLessThanOrEqual(86_400);
  });

  it.each([-5, NaN, Infinity, 1e308])('is not fooled by an output limit of %d', async (maxOutputTokens) => {
    const refusal = await (await replica(1)).request().reserve({ inputBytes: 4, maxOutputTokens });
    expect(refusal.code).toBe('BUDGET_EXCEEDED');
  });

  it('refuses when the reservation cannot be written', async () => {
    const { store, request } = await replica(10);
    await store.close();
    expect(await request().reserve(SIZE)).toMatchObject({ code: 'GOVERNANCE_UNAVAILABLE' });
  });
});
