import type { Trace } from '../../journal/proxy-events.js';
import { isObject } from '../../policy/call.js';

/** Tokens, counted one way for every provider. */
export interface Usage {
  /** Includes those read from a cache and those written to one. */
  readonly input: number;
  readonly cacheRead?: number;
  readonly cacheWrite?: number;
  /** Includes the reasoning. */
  readonly output: number;
  readonly reasoning?: number;
  /** The service tier or speed, where it is not the standard one. */
  readonly tier?: string;
  /** Of sound that was transcribed. */
  readonly seconds?: number;
  /** The provider bills more than these counts show. */
  readonly hasSurcharge?: boolean;
  /** What else has a price of its own, under the price library's names. */
  readonly extras?: Readonly<Record<string, number>>;
}

type Report = Record<string, unknown>;

function count(report: unknown, ...path: string[]): number | undefined {
  const value = path.reduce((within, key) => (isObject(within) ? within[key] : undefined), report);
  return Number.isSafeInteger(value) && (value as number) >= 0 ? (value as number) : undefined;
}

export const sum = (...counts: (number | undefined)[]): number | undefined =>
  counts.reduce((total, each) => (each === undefined ? total : (total ?? 0) + each), undefined);

function extras(counts: Record<string, number | undefined>): Usage['extras'] {
  const used = Object.entries(counts).filter((entry): entry is [string, number] => Boolean(entry[1]));
  return used.length > 0 ? Object.fromEntries(used) : undefined;
}

const STANDARD_TIERS = new Set(['', 'auto', 'default', 'standard', 'standard_only', 'on_demand', 'unspecified']);

/** Gemini also writes a tier in capitals, after the name of its kind. */
export function tierOf(named: unknown): string | undefined {
  if (typeof named !== 'string') return undefined;
  const tier = named
    .slice(0, 64)
    .toLowerCase()
    .replace(/^(?:service_tier|traffic_type|on_demand)_/, '');
  return STANDARD_TIERS.has(tier) ? undefined : tier;
}

/** OpenAI's names, and those of the providers and gateways that copy its API. */
const CACHE_READS = ['cached_tokens', 'prompt_cache_hit_tokens', 'cache_read_input_tokens', 'num_cached_tokens'];
const CACHE_WRITES = ['cache_write_tokens', 'cache_creation_input_tokens'];

/** A server may fill in one name and send a zero under another. */
function cached(report: Report, inputKey: string, names: readonly string[]): number | undefined {
  let most: number | undefined;
  for (const name of names) most = most || (count(report, `${inputKey}_details`, name) ?? most);
  for (const name of names) most = most || (count(report, name) ?? most);
  return most;
}

/** Both OpenAI APIs count cached tokens within the input, and reasoning within the output. */
function openai(report: Report, inputKey: string, outputKey: string): Partial<Usage> {
  const input = count(report, inputKey);
  const output = count(report, outputKey);
  const reasoning = count(report, `${outputKey}_details`, 'reasoning_tokens');
  // Some compatible servers leave reasoning out of the output, which their total then shows.
  const beyond = (count(report, 'total_tokens') ?? 0) - (input ?? 0) - (output ?? 0);
  return {
    input,
    cacheRead: cached(report, inputKey, CACHE_READS),
    cacheWrite: cached(report, inputKey, CACHE_WRITES),
    output: output === undefined ? undefined : output + Math.max(0, beyond),
    reasoning,
    tier: tierOf(report.service_tier),
    extras: extras({
      input_audio_tokens: count(report, `${inputKey}_details`, 'audio_tokens'),
      output_audio_tokens: count(report, `${outputKey}_details`, 'audio_tokens'),
    }),
  };
}

const listed = (value: unknown): Report[] => (Array.isArray(value) ? value.filter(isObject) : []);

/** Anthropic's `input_tokens` leaves out what was read from the cache or written to it, and all leave out compactions. */
function anthropic(report: Report): Partial<Usage> {
  const parts = [report, ...listed(report.iterations).filter(({ type }) => type === 'compaction')];
  const total = (...path: string[]): number | undefined =>
    parts.reduce<number | undefined>((before, part) => sum(before, count(part, ...path)), undefined);
  const cacheRead = total('cache_read_input_tokens');
  const cacheWrite = total('cache_creation_input_tokens');
  return {
    input: sum(total('input_tokens'), cacheRead, cacheWrite),
    cacheRead,
    cacheWrite,
    output: total('output_tokens'),
    reasoning: total('output_tokens_details', 'thinking_tokens'),
    tier: tierOf(report.speed) ?? tierOf(report.service_tier),
    hasSurcharge:
      report.inference_geo === 'us' ||
      listed(report.iterations).some(({ type }) => type === 'advisor_message') ||
      undefined,
    extras: extras({
      cache_write_1h_tokens: total('cache_creation', 'ephemeral_1h_input_tokens'),
      web_searches: total('server_tool_use', 'web_search_requests'),
    }),
  };
}

function ofModality(details: unknown, modality: string): number | undefined {
  return count(
    listed(details).find((detail) => detail.modality === modality),
    'tokenCount',
  );
}

/** Gemini counts thoughts apart from the answer, and leaves out any count that is zero. */
function gemini(report: Report): Partial<Usage> {
  const reasoning = count(report, 'thoughtsTokenCount');
  return {
    input: sum(count(report, 'promptTokenCount'), count(report, 'toolUsePromptTokenCount')),
    cacheRead: count(report, 'cachedContentTokenCount'),
    output: sum(count(report, 'candidatesTokenCount'), reasoning) ?? 0,
    reasoning,
    tier: tierOf(report.serviceTier ?? report.trafficType ?? report.service_tier),
    extras: extras({
      input_audio_tokens: ofModality(report.promptTokensDetails, 'AUDIO'),
      cache_audio_read_tokens: ofModality(report.cacheTokensDetails, 'AUDIO'),
      output_audio_tokens: ofModality(report.candidatesTokensDetails, 'AUDIO'),
      output_image_tokens: ofModality(report.candidatesTokensDetails, 'IMAGE'),
    }),
  };
}

/** Images, speech and transcriptions, whose answers count each kind of token, or else seconds. */
function media(report: Report): Partial<Usage> {
  if (typeof report.seconds === 'number' && report.seconds > 0) return { input: 0, output: 0, seconds: report.seconds };
  return {
    ...openai(report, 'input_tokens', 'output_tokens'),
    extras: extras({
      input_image_tokens: count(report, 'input_tokens_details', 'image_tokens'),
      input_audio_tokens: count(report, 'input_token_details', 'audio_tokens'),
    }),
  };
}

function images(report: Report): Partial<Usage> {
  const usage = media(report);
  const output_image_tokens = count(report, 'output_tokens_details', 'image_tokens') ?? usage.output;
  return { ...usage, extras: extras({ ...usage.extras, output_image_tokens }) };
}

const READERS: Record<Trace['api'], (report: Report) => Partial<Usage>> = {
  'openai-chat': (report) => openai(report, 'prompt_tokens', 'completion_tokens'),
  'openai-responses': (report) => openai(report, 'input_tokens', 'output_tokens'),
  anthropic,
  gemini,
  embeddings: (report) => ({ input: count(report, 'prompt_tokens') ?? count(report, 'promptTokenCount'), output: 0 }),
  images,
  speech: media,
  transcription: media,
  video: media,
  decisions: media,
  files: () => ({}),
};

/** Reads a provider's `usage` or `usageMetadata`. Undefined unless it tells of both input and output. */
export function readUsage(api: Trace['api'], report: Report): Usage | undefined {
  const usage = READERS[api](report);
  if (usage.input === undefined || usage.output === undefined) return undefined;
  // Compatible servers that do not count send zeros, and no request is made of nothing.
  return usage.input + usage.output > 0 || usage.seconds ? (usage as Usage) : undefined;
}
