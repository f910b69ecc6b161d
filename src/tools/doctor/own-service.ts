import { firstValueFrom } from 'rxjs';
import { isLoopback } from '../../util/loopback.js';
import { messageOf } from '../../util/errors.js';

const TIMEOUT_MS = 5000;
const MAX_REPLY_BYTES = 2 ** 20;

interface Question {
  readonly name: string;
  readonly url: string;
  readonly path: string;
  readonly trueforgeUrl: string;
  readonly key: string | undefined;
}

function isOwnMachine(url: string): boolean {
  const host = new URL(url).hostname.replace(/^\[|\]$/g, '');
  return host === '0.0.0.0' || isLoopback(host);
}

/** Asks a part of the bridge. It rejects unless what answers here is what TrueForge would reach, as far as the two addresses can tell. */
export async function askOwnService(question: Question): Promise<{ statusCode: number; body: unknown }> {
  const { name, url, trueforgeUrl, key } = question;
  if (isOwnMachine(url) && !isOwnMachine(trueforgeUrl)) {
    throw new Error(`To a TrueForge elsewhere, ${url} is its own machine. Give a URL that both can reach`);
  }
  // The service makes the rest of the survey too, and has no other use for got.
  const { gotJsonClient } = await import('../../util/http/client.js');
  const { origin, pathname: path } = new URL(url + question.path);
  const headers: Record<string, string> = key ? { authorization: `Bearer ${key}` } : {};
  const reply = gotJsonClient()({ origin, path, headers, maxBytes: MAX_REPLY_BYTES, timeoutMs: TIMEOUT_MS });
  return firstValueFrom(reply).catch((error: unknown) => {
    throw new Error(`No ${name} answers at ${url} (${messageOf(error) || 'no connection'})`);
  });
}
