import type { IncomingHttpHeaders } from 'node:http';

/** Seconds for the whole request, as OpenAI's and Anthropic's SDKs announce them. */
const TOTAL = 'x-stainless-timeout';
/** Google's SDKs round theirs up to whole seconds. */
const ROUNDED_UP = 'x-server-timeout';
/** The Python SDKs' limit on silence, which a stream's keep-alives reset. */
const SILENCE = 'x-stainless-read-timeout';
/** The rest is for the network, and for the notice to arrive. */
const SHARE = 0.8;

/** How long after its arrival a request may still wait for a hold: `mostMs`, unless its client would give up first. */
export function holdWaitMs(headers: IncomingHttpHeaders, isStreaming: boolean, mostMs: number): number {
  const read = (name: string): number => parseFloat(String(headers[name]));
  const seconds = [read(TOTAL), read(ROUNDED_UP) - 1, ...(isStreaming ? [] : [read(SILENCE)])];
  return Math.min(mostMs, ...seconds.filter((each) => each >= 0).map((each) => each * 1000 * SHARE));
}

/** Whether an official SDK is sending the request again by itself. */
export const isRetry = (headers: IncomingHttpHeaders): boolean => Number(headers['x-stainless-retry-count']) > 0;
