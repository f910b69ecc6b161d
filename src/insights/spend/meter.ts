import type { Metered, Payer, Trace } from '../../journal/proxy-events.js';
import type { Refusal } from '../../core/keys/refusal.js';
import { isObject } from '../../policy/call.js';
import type { Budgets } from './budgets.js';
import { type Prices, type Quote, roundUsd } from './prices.js';
import { estimatedTokens, tokensOfSound } from './size.js';
import { readUsage, sum, tierOf, type Usage } from './usage.js';

/** Assumed for a request that sets no limit of its own. */
const USUAL_OUTPUT_TOKENS = 4096;
/** More than any model writes, so that an absurd limit still gives a finite estimate. */
const MAX_OUTPUT_TOKENS = 100_000_000;
const MARGIN = 1.2;
/** Storing a file costs nothing, and asking for this much stops it once a budget is spent. */
const LEAST_USD = 1e-9;

export interface MeteredRequest {
  readonly traceId: string;
  readonly payer: Payer;
  readonly api: Trace['api'];
  readonly model: string;
  /** The upstream's, which tells whose prices apply. */
  readonly url?: string;
}

export interface Size {
  /** Of the body that goes to the provider, by `bytesAsText`. */
  readonly inputBytes: number;
  /** The request's own limit, times the number of choices that it asks for. */
  readonly maxOutputTokens?: number;
  /** The request's `service_tier`. It is taken to be the one served, unless a report names another. */
  readonly serviceTier?: unknown;
  /** Of sound to transcribe. */
  readonly seconds?: number;
}

interface Attempt extends Size {
  events?: number;
  readonly report: Record<string, unknown>;
  outcome?: 'whole' | 'unbilled';
}

const NO_TOKENS: Usage = { input: 0, output: 0 };

const unpriced = (): Refusal => ({
  status: 403,
  code: 'model_not_allowed',
  message:
    'A budget covers this request, and its model has no known price. Set one with "trueforge-bridge prices set MODEL".',
});

/** Counts what one request uses, over all the times that the provider is asked. Its trace ends its reservations. */
export class Meter {
  readonly #attempts: Attempt[] = [];

  constructor(
    private readonly request: MeteredRequest,
    private readonly prices: Prices,
    private readonly budgets: Budgets,
  ) {}

  /** Call before each attempt, and make it only if there is no refusal. */
  async reserve(size: Size): Promise<Refusal | undefined> {
    const { traceId, payer } = this.request;
    if (this.budgets.cover(payer)) {
      const usd = this.request.api === 'files' ? LEAST_USD : this.#estimate(size);
      if (usd === null) return unpriced();
      const refusal = await this.budgets.reserve({
        event: 'reservation',
        at: new Date().toISOString(),
        trace_id: traceId,
        attempt: this.#attempts.length + 1,
        ...payer,
        usd,
      });
      if (refusal) return refusal;
    }
    this.#attempts.push({ ...size, report: { __proto__: null, service_tier: size.serviceTier } });
    return undefined;
  }

  /** Takes the provider's `usage` or `usageMetadata` as it is, each time that one arrives. Counts are cumulative. */
  report(usage: unknown): void {
    const attempt = this.#attempts.at(-1);
    if (!attempt || !isObject(usage)) return;
    for (const [key, value] of Object.entries(usage))
      if (value !== null && value !== undefined) attempt.report[key] = value;
  }

  /** How many events the provider streamed. Each is a token or more, which tells if no usage ever does. */
  streamed(events: number): void {
    const attempt = this.#attempts.at(-1);
    if (attempt) attempt.events = events;
  }

  /** `whole`: the answer reached its end. `unbilled`: an error status, or no connection. Else it was cut short. */
  end(outcome: 'whole' | 'unbilled'): void {
    const attempt = this.#attempts.at(-1);
    if (attempt) attempt.outcome = outcome;
  }

  /** The trace's counts and cost. `routedModel` is the name that the provider gave in its answer. */
  totals(routedModel?: string): Metered {
    const { api, model } = this.request;
    const billed = this.#attempts.filter(({ outcome }) => outcome !== 'unbilled');
    if (billed.length === 0 || api === 'files') return { rawInputTokens: 0, outputTokens: 0, actualCostUsd: 0 };

    const usages = billed.map(({ report }) => readUsage(api, report));
    const isFlat = this.prices.isFlat(model);
    const quotes = usages.map((usage) => (usage || isFlat ? this.#quote(usage ?? NO_TOKENS, routedModel) : null));
    const costs = quotes.map((quote) => quote?.usd ?? null);
    const isFinal = billed.map(({ outcome }, index) => outcome === 'whole' && (isFlat || usages[index] !== undefined));
    const charges = billed.map((attempt, index) => {
      const estimate = isFinal[index] ? null : this.#estimate(attempt, attempt.events);
      return estimate === null ? costs[index]! : Math.max(estimate, costs[index] ?? 0);
    });
    const usd = charges.some((charge) => charge === null) ? null : roundUsd(sum(...charges)!);
    const isExact = isFinal.every(Boolean) && !quotes.some((quote) => quote?.isEstimate);

    const total = (kind: 'input' | 'cacheRead' | 'cacheWrite' | 'output' | 'reasoning'): number | undefined =>
      sum(...usages.map((usage) => usage?.[kind]));
    return {
      rawInputTokens: total('input') ?? null,
      cacheReadInputTokens: total('cacheRead'),
      cacheCreationInputTokens: total('cacheWrite'),
      outputTokens: total('output') ?? null,
      reasoningTokens: total('reasoning'),
      actualCostUsd: isExact ? usd : null,
      estimatedCostUsd: isExact ? undefined : (usd ?? undefined),
    };
  }

  #quote(usage: Usage, routedModel?: string): Quote | null {
    const { model, url } = this.request;
    return this.prices.quote(usage, routedModel && routedModel !== model ? [routedModel, model] : [model], url);
  }

  #estimate({ inputBytes, maxOutputTokens: limit = 0, serviceTier, seconds }: Size, events = 0): number | null {
    const { api } = this.request;
    const allowed = limit > 0 ? Math.min(Math.ceil(limit), MAX_OUTPUT_TOKENS) : Math.max(USUAL_OUTPUT_TOKENS, events);
    const output = api === 'embeddings' ? 0 : allowed;
    const quote = this.#quote({
      input: estimatedTokens(inputBytes),
      output,
      tier: tierOf(serviceTier),
      ...(seconds !== undefined && { seconds, ...tokensOfSound(seconds) }),
      ...(api === 'images' && { extras: { output_image_tokens: output } }),
    });
    return quote && roundUsd(quote.usd * MARGIN);
  }
}
