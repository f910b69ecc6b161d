import type { ModelPrice } from '@pydantic/genai-prices';
import type { Fold } from '../../journal/fold.js';
import type { Price } from '../../journal/proxy-events.js';
import { type Listing, PriceList } from './price-list.js';
import { tokensOfSound } from './size.js';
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

export interface Quote {
  readonly usd: number;
  /** The provider may charge another amount. */
  readonly isEstimate: boolean;
}

/** What a service tier with no listed price is taken to cost, as a multiple of the standard one. */
const TIER_FACTORS = new Map([
  ['flex', 0.5],
  ['scale', 1],
  ['priority', 2],
  ['fast', 2],
]);
/** Set high, so that a budget errs on the safe side. */
const UNKNOWN_TIER_FACTOR = 6;

function quoteOf(standardUsd: number, tier: string | undefined, isEstimate: boolean): Quote {
  const factor = tier === undefined ? 1 : (TIER_FACTORS.get(tier) ?? UNKNOWN_TIER_FACTOR);
  return { usd: roundUsd(standardUsd * factor), isEstimate: isEstimate || (tier !== undefined && standardUsd > 0) };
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

/** What tokens cost: by the prices that were set, or else by the bundled list. */
export class Prices {
  private constructor(
    private readonly own: OwnPrices,
    private readonly list: PriceList,
  ) {}

  /** `own` is read at each use, so it may be a live view. */
  static load(own: OwnPrices = {}): Prices {
    return new Prices(own, new PriceList());
  }

  /** By the first of a model's names that has a price at the upstream `url`. Null if none has. */
  quote(reported: Usage, names: readonly string[], url?: string): Quote | null {
    const { tier, seconds } = reported;
    // A length of sound must be turned into tokens where only those have a price.
    const isGuessed = seconds !== undefined && reported.input === 0;
    const usage = isGuessed ? { ...reported, ...tokensOfSound(seconds) } : reported;
    for (const name of names) {
      const price = ownPrice(this.own, name);
      if (!price) continue;
      const ofTokens = costAt(price, usage);
      return quoteOf(ofTokens + (price.request ?? 0), tier, isGuessed && ofTokens > 0);
    }
    const listings = names.flatMap((name) => this.list.listingOf(name, tier, url) || []);
    const listing = listings.find(({ isBorrowed }) => !isBorrowed) ?? listings[0];
    if (!listing) return null;
    const hourly = rateAt(listing.rates.input_audio_hours, 0);
    if (hourly !== undefined && listing.rates.input_mtok === undefined)
      return seconds === undefined ? null : quoteOf((hourly * seconds) / 3600, tier, listing.isBorrowed);
    const isEstimate = listing.isBorrowed || isGuessed || usage.hasSurcharge === true;
    return quoteOf(this.#costByLibrary(listing, usage), listing.hasTier ? undefined : tier, isEstimate);
  }

  /** Whether somebody has priced this model by the request alone, so that no usage is needed. */
  isFlat(name: string): boolean {
    const price = ownPrice(this.own, name);
    return price?.request !== undefined && price.input + price.output === 0;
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
      return this.list.library.calcPrice(counts, name, options)?.total_price ?? ofText;
    } catch {
      // The provider's counts contradict each other, or overlap in a way that it did not report.
      return ofText;
    }
  }
}
