import type { Refusal } from '../../core/keys/refusal.js';
import { type Json, parseObject } from './json.js';

/** Ends a request with an error in its API's own shape. */
export class Refused extends Error {
  constructor(readonly refusal: Refusal) {
    super(refusal.message);
  }
}

/** The provider gave no answer that can be governed. */
export class ProviderFailure extends Refused {
  constructor(
    code: `upstream_${'failed' | 'stalled' | 'unreadable' | 'error'}`,
    message: string,
    /** The provider's own word of it in mid-stream, which the client is given in place of the proxy's. */
    readonly frame?: string,
  ) {
    super({ status: code === 'upstream_stalled' ? 504 : 502, code, message });
  }
}

export const badRequest = (message: string): Refused =>
  new Refused({ status: 400, code: 'invalid_request_error', message });

export const tooLarge = (limit: number): Refused =>
  new Refused({
    status: 413,
    code: 'request_too_large',
    message: `The request is over ${limit / 2 ** 20} MiB. Send less at a time.`,
  });

export const ungovernable = (what: string, fix: string): Refused =>
  new Refused({ status: 400, code: 'unsupported_route', message: `The proxy cannot govern ${what}. ${fix}` });

export const unreadableAnswer = (why: string): ProviderFailure =>
  new ProviderFailure('upstream_unreadable', `The provider's answer cannot be governed: ${why}.`);

export const cutShort = (): ProviderFailure =>
  new ProviderFailure('upstream_failed', "The provider's answer ended too soon.");

export const reportedInStream = (frame: string): ProviderFailure =>
  new ProviderFailure('upstream_error', 'The provider reported an error.', frame);

export function parseAnswer(text: string): Json {
  const parsed = parseObject(text);
  if (!parsed) throw unreadableAnswer('it is not a JSON object');
  return parsed;
}
