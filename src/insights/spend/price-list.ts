import { createRequire } from 'node:module';
import type * as library from '@pydantic/genai-prices';
import { LRUCache } from 'lru-cache';

export type PriceLibrary = Pick<typeof library, 'calcPrice' | 'findProvider'>;

export interface Listing {
  /** The name under which the library knows the model. */
  readonly name: string;
  readonly options: library.PriceOptions;
  readonly rates: library.ModelPrice;
  /** Whether `rates` are those of the service tier that was asked for. */
  readonly hasTier: boolean;
  /** The rates are another model's, or another provider's. */
  readonly isBorrowed: boolean;
}

/** Longer than any model's name. */
const MAX_NAME = 256;
/** Some prices change with the hour. */
const KEEP_MS = 60_000;

const CLOSED_MAKERS = ['openai', 'anthropic', 'google', 'x-ai'];

/** Only its maker can run such a model, so an unknown server that offers it is a gateway. Any other may be self-hosted. */
const isClosed = (name: string, maker: string): boolean =>
  CLOSED_MAKERS.includes(maker) ? !/oss|gemma|whisper-[^1]/i.test(name) : /^deepseek-(?:chat|reasoner)$/.test(name);

const FAMILIES: [RegExp, string][] = [
  [/^claude-/, 'anthropic'],
  [/^gpt-(?:\d|image-)/, 'openai'],
  [/^gemini-/, 'google'],
];

const wordsOf = (name: string): string[] =>
  name.split(/[^a-z]+/).filter((word) => word.length > 1 && word !== 'latest' && word !== 'preview');

/** 4.5 for both `claude-opus-4-5` and `gpt-4.5`. */
const versionOf = (name: string): number => Number(/\d+(?:[.-]\d(?!\d))?/.exec(name)?.[0].replace('-', '.') ?? 0);

function greatest<Item>(items: readonly Item[], measure: (item: Item) => number): Item[] {
  const most = Math.max(...items.map(measure));
  return items.filter((item) => measure(item) === most);
}

/** Finds models in the library's bundled list. It never goes online. */
export class PriceList {
  readonly #listings = new LRUCache<string, Listing | false>({ max: 1000, ttl: KEEP_MS });

  #library: PriceLibrary | undefined;

  /** It is large, and a service may never price a request, so it loads on first use. */
  get library(): PriceLibrary {
    return (this.#library ??= createRequire(import.meta.url)('@pydantic/genai-prices') as PriceLibrary);
  }

  /** `url` is that of the upstream which serves the model. */
  listingOf(model: string, tier = 'default', url = ''): Listing | false {
    if (model.length > MAX_NAME) return false;
    const key = `${url} ${tier} ${model}`;
    let listing = this.#listings.get(key);
    if (listing === undefined) this.#listings.set(key, (listing = this.#lookUp(model, tier, url)));
    return listing;
  }

  /** Gemini writes `models/NAME`, and routers `PROVIDER/NAME`. The library cannot place all of OpenAI's by name. */
  #lookUp(model: string, tier: string, url: string): Listing | false {
    const plain = model.replace(/^models\//, '');
    const [, routedTo = 'openai', bare = plain] = /^([^/]+)\/(.+)$/.exec(plain) ?? [];
    const host = url ? this.library.findProvider({ providerApiUrl: url })?.id : undefined;
    const listed =
      (host && this.#at(plain, host, tier, host)) ||
      this.#at(plain, undefined, tier, host) ||
      this.#at(bare, routedTo, tier, host);
    return listed || this.#ofRelative(bare.toLowerCase(), tier);
  }

  #at(name: string, providerId: string | undefined, service_tier: string, host?: string): Listing | false {
    const options = { providerId, priceContext: { service_tier } };
    const found = this.library.calcPrice({}, name, options);
    if (!found) return false;
    const { model, provider, model_price: rates } = found;
    if (rates.input_mtok === undefined && rates.input_audio_hours === undefined) return false;
    const hasTier = model.price_variants?.some(({ when }) => when.service_tier === service_tier) ?? false;
    return { name, options, rates, hasTier, isBorrowed: provider.id !== host && !isClosed(name, provider.id) };
  }

  /** For a model that is newer than the list: the newest of its line, or else the dearest of the nearest new ones. */
  #ofRelative(name: string, tier: string): Listing | false {
    const providerId = FAMILIES.find(([family]) => family.test(name))?.[1];
    if (!providerId) return false;
    const words = wordsOf(name);
    const ids = this.library.findProvider({ providerId })?.models.map(({ id }) => id) ?? [];
    const priced = ids.flatMap((id) => this.#at(id, providerId, tier) || []);
    const line = priced.filter((each) => wordsOf(each.name).join() === words.join());
    const nearest = greatest(priced, (each) => wordsOf(each.name).filter((word) => words.includes(word)).length);
    const newest =
      line.length > 0
        ? greatest(line, (each) => versionOf(each.name))
        : greatest(nearest, (each) => Math.floor(versionOf(each.name)));
    const [dearest] = greatest(newest, ({ rates: { output_mtok: rate = 0 } }) =>
      typeof rate === 'object' ? rate.base : rate,
    );
    return dearest ? { ...dearest, isBorrowed: true } : false;
  }
}
