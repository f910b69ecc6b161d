import type { IncomingHttpHeaders } from 'node:http';

/** Seconds for the whole request, as the official SDKs and Google's announce them. */
const TOTAL = ['x-stainless-timeout', 'x-server-timeout'];
/** The Python SDKs' limit on silence, which a stream's keep-alives reset. */
const SILENCE = 'x-stainless-read-timeout';
/** The rest is for the network, and for the notice to arrive. */
const SHARE = 0.8;

/** How long after its arrival a request may still wait for a hold: `mostMs`, unless its client would give up first. */
export function holdWaitMs(headers: IncomingHttpHeaders, isStreaming: boolean, mostMs: number): number {
  const seconds = (isStreaming ? TOTAL : [...TOTAL, SILENCE]).map((name) => parseFloat(String(headers[name])));
  return Math.min(mostMs, ...seconds.filter((each) => each >= 0).map((each) => each * 1000 * SHARE));
}
