import { describe, expect, it } from '@jest/globals';
import { calcPrice, findProvider } from '@pydantic/genai-prices';
import { Prices } from '../../src/insights/spend/prices.js';
import { readUsage } from '../../src/insights/spend/usage.js';

const usdOf = (prices, usage, ...names) => prices.quote(usage, names)?.usd ?? null;

describe('usage', () => {
  it("adds Anthropic's compactions, which its totals leave out, and no other iteration", () => {
    const message = { input_tokens: 100, cache_read_input_tokens: 10, output_tokens: 20 };
    const compaction = { type: 'compaction', input_tokens: 9000, cache_read_input_tokens: 500, output_tokens: 300 };
    const iterations = [compaction, null, { type: 'message', ...message }];
    expect(readUsage('anthropic', { ...message, iterations })).toMatchObject({
      input: 9610,
      cacheRead: 510,
      output: 320,
    });
  });

  // The same request, as each API tells of it.
  it.each([
    [
      'openai-chat',
      {
        prompt_tokens: 1000,
        completion_tokens: 300,
        total_tokens: 1300,
        prompt_tokens_details: { cached_tokens: 400 },
        completion_tokens_details: { reasoning_tokens: 200 },
      },
    ],
    [
      'openai-chat',
      {
        prompt_tokens: 1000,
        completion_tokens: 100,
        total_tokens: 1300,
        prompt_tokens_details: { cached_tokens: 400 },
        completion_tokens_details: { reasoning_tokens: 200 },
      },
    ],
    [
      'openai-responses',
      {
        input_tokens: 1000,
        output_tokens: 300,
        input_tokens_details: { cached_tokens: 400 },
        output_tokens_details: { reasoning_tokens: 200 },
      },
    ],
    [
      'anthropic',
      {
        input_tokens: 500,
        cache_read_input_tokens: 400,
        cache_creation_input_tokens: 100,
        output_tokens: 300,
        output_tokens_details: { thinking_tokens: 200 },
      },
    ],
    [
      'gemini',
      { promptTokenCount: 1000, cachedContentTokenCount: 400, candidatesTokenCount: 100, thoughtsTokenCount: 200 },
    ],
  ])('has cached tokens within the input and reasoning within the output: %s', (api, report) => {
    expect(readUsage(api, report)).toMatchObject({ input: 1000, cacheRead: 400, output: 300, reasoning: 200 });
  });

  it.each([
    {},
    { prompt_tokens: 5 },
    ...[-1, '7', 1.5, 1e300].map((n) => ({ prompt_tokens: 5, completion_tokens: n })),
  ])('is unknown for %j', (report) => expect(readUsage('openai-chat', report)).toBeUndefined());
});

describe('prices', () => {
  const usage = { input: 1000, output: 1000 };

  it("agree with the library's own sums for every text model, in each tier", async () => {
    const prices = Prices.load();
    let compared = 0;
    for (const providerId of ['openai', 'anthropic', 'google']) {
      for (const { id } of findProvider({ providerId }).models) {
        for (const input of [5000, 900_000]) {
          const ours = usdOf(prices, { input, cacheRead: 1000, cacheWrite: 500, output: 700, reasoning: 200 }, id);
          if (ours === null) continue;
          const counts = { input_tokens: input, cache_read_tokens: 1000, cache_write_tokens: 500, output_tokens: 700 };
          expect([id, ours]).toEqual([
            id,
            expect.closeTo((calcPrice(counts, id) ?? calcPrice(counts, id, { providerId })).total_price, 8),
          ]);
          compared++;
        }
      }
    }
    expect(compared).toBeGreaterThan(100);
  });

  it('count what has a price of its own', async () => {
    const prices = Prices.load();
    const report = { input_tokens: 0, output_tokens: 0, cache_creation_input_tokens: 1e5 };
    const costOf = (more) => usdOf(prices, readUsage('anthropic', { ...report, ...more }), 'claude-sonnet-4-5');
    expect(costOf({})).toBe(0.375);
    expect(costOf({ cache_creation: { ephemeral_1h_input_tokens: 1e5 } })).toBe(0.6);
    expect(costOf({ server_tool_use: { web_search_requests: 2 } })).toBe(0.395);
  });

  it('know a model by the names that clients use', async () => {
    const prices = Prices.load();
    for (const name of ['gpt-4o', 'GPT-4o', 'gpt-4o-2024-08-06', 'openai/gpt-4o']) {
      expect(usdOf(prices, usage, name)).toBe(0.0125);
    }
    expect(usdOf(prices, usage, 'models/gemini-2.5-pro')).toBe(0.01125);
    expect(usdOf(prices, { input: 1e6, output: 0 }, 'text-embedding-3-small')).toBe(0.02);
  });

  it("follow OpenAI's service tier", async () => {
    const prices = Prices.load();
    const costAt = (service_tier) =>
      usdOf(prices, readUsage('openai-responses', { input_tokens: 1e5, output_tokens: 0, service_tier }), 'gpt-5');
    expect(['auto', 'priority', 'flex'].map(costAt)).toEqual([0.125, 0.25, 0.0625]);
  });

  it.each(['in-house-7b', '', '__proto__', 'a/b/c', 'gpt-4o'.repeat(100), 'whisper-1'])(
    'are unknown, and not zero, for a name that is not listed (%#)',
    async (name) => expect(usdOf(Prices.load(), usage, name)).toBeNull(),
  );

  it('that were set come before the library, under either name', async () => {
    const prices = Prices.load({ 'model:mine': { model: 'mine', input: 1, output: 2, cache_read: 0 } });
    expect(usdOf(prices, { ...usage, cacheRead: 500 }, 'gpt-4o', 'Mine')).toBe(0.0025);
  });
});
