import { expect, it } from '@jest/globals';
import { Meter } from '../../src/insights/spend/meter.js';
import { Prices } from '../../src/insights/spend/prices.js';

const prices = Prices.load({
  'model:mine': { model: 'mine', input: 0, output: 0 },
  'model:painter': { model: 'painter', input: 0, output: 0, request: 0.04 },
});
const budgets = { cover: () => true, reserve: async () => undefined };
const OWN_SERVER = 'http://gpu.internal/v1';

/** What a request is booked at under a budget, or the code of its refusal. */
async function booked(api, model, report, { url = OWN_SERVER, ...size } = {}) {
  const meter = new Meter({ traceId: 't', payer: { workspace: 'w' }, api, model, url }, prices, budgets);
  const refusal = await meter.reserve({ inputBytes: 400, ...size });
  meter.report(report);
  meter.end('whole');
  const { actualCostUsd: exact, estimatedCostUsd: about } = meter.totals();
  return refusal?.code ?? (exact === null ? { about } : { exact });
}

const chat = (more = {}) => ({ prompt_tokens: 1e5, completion_tokens: 0, ...more });
const claude = (more = {}) => ({ input_tokens: 1e5, output_tokens: 0, ...more });
const gemini = (more = {}) => ({ promptTokenCount: 1e5, ...more });

it.each([
  ['openai-chat', 'gpt-5', chat({ service_tier: 'default' }), { exact: 0.125 }],
  ['openai-chat', 'gpt-5', chat({ service_tier: 'priority' }), { exact: 0.25 }],
  ['openai-chat', 'gpt-5', chat({ service_tier: 'ultrafast' }), { about: 0.75 }],
  ['openai-chat', 'mine', chat({ service_tier: 'ultrafast' }), { exact: 0 }],
  ['gemini', 'gemini-2.5-flash', gemini({ serviceTier: 'standard' }), { exact: 0.03 }],
  ['gemini', 'gemini-2.5-flash', gemini({ trafficType: 'ON_DEMAND' }), { exact: 0.03 }],
  ['gemini', 'gemini-2.5-flash', gemini({ serviceTier: 'flex' }), { about: 0.015 }],
  ['gemini', 'gemini-2.5-flash', gemini({ trafficType: 'ON_DEMAND_PRIORITY' }), { about: 0.06 }],
  ['anthropic', 'claude-opus-5', claude({ service_tier: 'standard', speed: 'standard' }), { exact: 0.5 }],
  ['anthropic', 'claude-opus-5', claude({ service_tier: 'standard', speed: 'fast' }), { about: 1 }],
  ['anthropic', 'claude-opus-5', claude({ inference_geo: 'us' }), { about: 0.5 }],
])('books a tier of %s %s with %j as %j', async (api, model, report, cost) => {
  expect(await booked(api, model, report)).toEqual(cost);
});

it('takes the tier that was asked for if the answer names none', async () => {
  expect(await booked('gemini', 'gemini-2.5-flash', gemini(), { serviceTier: 'priority' })).toEqual({ about: 0.06 });
});

it.each([
  ['deepseek-r1', 'https://api.deepseek.com/v1'],
  ['openai/gpt-oss-120b', 'https://api.groq.com/openai/v1'],
])('knows the price of %s at %s, and only guesses it at another server', async (model, url) => {
  expect((await booked('openai-chat', model, chat(), { url })).exact).toBeGreaterThan(0);
  expect((await booked('openai-chat', model, chat())).about).toBeGreaterThan(0);
});

it.each([
  ['claude-opus-9-1', 'claude-opus-5-5'],
  ['claude-sonnet-9-20290101', 'claude-sonnet-5-5'],
  ['claude-mythos-9', 'claude-fable-5'],
  ['gpt-9.2-sol', 'gpt-6.1-sol'],
  ['gemini-9-flash-preview', 'gemini-3.8-flash'],
])('lets %s through a budget, at the price of %s as an estimate', async (model, relative) => {
  const { exact } = await booked('openai-chat', relative, chat());
  expect(await booked('openai-chat', model, chat())).toEqual({ about: exact });
});

it('still refuses a model of no known family under a budget', async () => {
  expect(await booked('openai-chat', 'in-house-7b', chat())).toBe('model_not_allowed');
});

it.each([
  { prompt_cache_hit_tokens: 9e4, prompt_cache_miss_tokens: 1e4 },
  { prompt_cache_hit_tokens: 9e4, prompt_tokens_details: { cached_tokens: 0 } },
  { cached_tokens: 9e4 },
  { num_cached_tokens: 9e4 },
  { cache_read_input_tokens: 9e4 },
])('prices %j as reads of the cache', async (hits) => {
  expect(await booked('openai-chat', 'gpt-5', chat(hits))).toEqual({ exact: 0.02375 });
});

it.each([
  ['images', 'gpt-image-1.5', { input_tokens: 1000, output_tokens: 1000 }, {}, { exact: 0.037 }],
  ['images', 'gpt-image-1', { input_tokens: 1000, output_tokens: 1000 }, {}, { exact: 0.045 }],
  ['images', 'painter', undefined, {}, { exact: 0.04 }],
  ['transcription', 'whisper-1', { type: 'duration', seconds: 120 }, { seconds: 9 }, { exact: 0.012 }],
  ['transcription', 'whisper-1', undefined, { seconds: 60 }, { about: 0.0072 }],
  ['files', '', undefined, {}, { exact: 0 }],
])('books %s by %s with %j and %j as %j', async (api, model, report, size, cost) => {
  expect(await booked(api, model, report, size)).toEqual(cost);
});
