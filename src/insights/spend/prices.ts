import type { calcPrice, ModelPrice, PriceOptions } from '@pydantic/genai-prices';
import { LRUCache } from 'lru-cache';
import type { Fold } from '../../journal/fold.js';
import type { Price } from '../../journal/proxy-events.js';
import type { Usage } from './usage.js';

/** The prices that somebody has set, by `priceKey`. */
export type OwnPrices = Record<string, Price & { readonly model: string }>;

const priceKey = (model: string): string => `model:${model.toLowerCase()}`;

export const ownPrice = (prices: OwnPrices, model: string): Price | undefined => prices[priceKey(model)];

export const pricesFold: Fold<OwnPrices> = {
  name: 'prices/1',
  events: ['price_set'],
  initial: () => ({}),
  evolve(prices, { event }) {
    if (event.event !== 'price_set') return;
    if (event.price) prices[priceKey(event.model)] = { model: event.model, ...event.price };
    else delete prices[priceKey(event.model)];
  },
};

/** To a billionth of a dollar, so that sums do not drift. */
export const roundUsd = (usd: number): number => Math.round(usd * 1e9) / 1e9;

/** Longer than any model's name. */
const MAX_NAME = 256;
/** Some prices change with the hour. */
const KEEP_MS = 60_000;

interface Listing {
  /** The name under which the library knows the model. */
  readonly name: string;
  readonly options: PriceOptions;
  readonly rates: ModelPrice;
}

function costAt({ input, output, cache_read = input, cache_write = input }: Price, usage: Usage): number {
  const { cacheRead = 0, cacheWrite = 0 } = usage;
  const fresh = Math.max(0, usage.input - cacheRead - cacheWrite);
  return (fresh * input + cacheRead * cache_read + cacheWrite * cache_write + usage.output * output) / 1e6;
}

/** Past a tier's start, every token of the request has that tier's price. */
function rateAt(rate: ModelPrice[string], inputTokens: number): number | undefined {
  if (typeof rate !== 'object') return rate;
  return rate.tiers.toSorted((a, b) => b.start - a.start).find(({ start }) => inputTokens > start)?.price ?? rate.base;
}

const priceAt = (rates: ModelPrice, inputTokens: number): Price => ({
  input: rateAt(rates.input_mtok, inputTokens) ?? 0,
  output: rateAt(rates.output_mtok, inputTokens) ?? 0,
  cache_read: rateAt(rates.cache_read_mtok, inputTokens),
  cache_write: rateAt(rates.cache_write_mtok, inputTokens),
});

/** What tokens cost: by the prices that were set, or else by the library's bundled list. It never goes online. */
export class Prices {
  readonly #listings = new LRUCache<string, Listing | false>({ max: 1000, ttl: KEEP_MS });

  private constructor(
    private readonly own: OwnPrices,
    private readonly calculate: typeof calcPrice,
  ) {}

  /** `own` is read at each use, so it may be a live view. */
  static async load(own: OwnPrices = {}): Promise<Prices> {
    return new Prices(own, (await import('@pydantic/genai-prices')).calcPrice);
  }

  /** US dollars, by the first of a model's names that has a price. Null if none has. */
  costOf(usage: Usage, ...names: string[]): number | null {
    for (const name of names) {
      const price = ownPrice(this.own, name);
      if (price) return roundUsd(costAt(price, usage));
    }
    for (const name of names) {
      const listing = name.length <= MAX_NAME && this.#listingOf(name, usage.tier);
      if (listing) return roundUsd(this.#costByLibrary(listing, usage));
    }
    return null;
  }

  /** Plain text is priced here from the library's rates, since it checks its whole schema on every call. */
  #costByLibrary({ name, options, rates }: Listing, usage: Usage): number {
    const ofText = costAt(priceAt(rates, usage.input), usage);
    if (!usage.extras && !rates.requests_kcount && !rates.output_reasoning_mtok) return ofText;
    const counts = {
      input_tokens: usage.input,
      cache_read_tokens: usage.cacheRead,
      cache_write_tokens: usage.cacheWrite,
      output_tokens: usage.output,
      output_reasoning_tokens: usage.reasoning,
      ...usage.extras,
    };
    try {
      return this.calculate(counts, name, options)?.total_price ?? ofText;
    } catch {
      // The provider's counts contradict each other, or overlap in a way that it did not report.
      return ofText;
    }
  }

  #listingOf(model: string, tier = 'default'): Listing | false {
    const key = `${tier} ${model}`;
    let listing = this.#listings.get(key);
    if (listing === undefined) this.#listings.set(key, (listing = this.#lookUp(model, tier)));
    return listing;
  }

  /** Gemini writes `models/NAME`, and routers `PROVIDER/NAME`. The library cannot place all of OpenAI's by name. */
  #lookUp(model: string, service_tier: string): Listing | false {
    const plain = model.replace(/^models\//, '');
    const [, routedTo = 'openai', bare = plain] = /^([^/]+)\/(.+)$/.exec(plain) ?? [];
    for (const [name, providerId] of [
      [plain, undefined],
      [bare, routedTo],
    ] as const) {
      const options = { providerId, priceContext: { service_tier } };
      const rates = this.calculate({}, name, options)?.model_price;
      if (rates?.input_mtok !== undefined) return { name, options, rates };
    }
    return false;
  }
}
