import { z } from 'zod';
import { firstValueFrom } from 'rxjs';
import { messageOf } from '../../util/errors.js';
import { isLoopback } from '../../core/keys/admission.js';

const TIMEOUT_MS = 5000;
const MAX_REPLY_BYTES = 2 ** 20;

const upstream = z.object({ api: z.string(), path: z.string(), url: z.string().optional(), has_key: z.boolean() });
const description = z.object({
  accepts: z.enum(['own_key', 'virtual_key', 'nothing']),
  upstreams: z.record(z.string(), upstream),
});

/** `path`, on the proxy, stands for `url`. */
export type Upstream = z.output<typeof upstream> & { readonly name: string };

/** A running proxy's own account of where it sends requests, and of what it makes of the virtual key. */
export interface Proxy extends z.output<typeof description> {
  readonly url: string;
}

function isOwnMachine(url: string): boolean {
  const host = new URL(url).hostname.replace(/^\[|\]$/g, '');
  return host === '0.0.0.0' || isLoopback(host);
}

/** It rejects unless what answers here is what TrueForge would reach, as far as the two addresses can tell. */
export async function askProxy(url: string, trueforgeUrl: string, virtualKey: string | undefined): Promise<Proxy> {
  if (isOwnMachine(url) && !isOwnMachine(trueforgeUrl)) {
    throw new Error(`To a TrueForge elsewhere, ${url} is its own machine. Give a URL that both can reach`);
  }
  // The service makes the rest of the survey too, and has no other use for got.
  const { gotJsonClient } = await import('../../util/http/client.js');
  const { origin, pathname: path } = new URL(`${url}/upstreams`);
  const headers: Record<string, string> = virtualKey ? { authorization: `Bearer ${virtualKey}` } : {};
  const reply = gotJsonClient()({ origin, path, headers, maxBytes: MAX_REPLY_BYTES, timeoutMs: TIMEOUT_MS });
  const { statusCode, body } = await firstValueFrom(reply).catch((error: unknown) => {
    throw new Error(`No proxy answers at ${url} (${messageOf(error) || 'no connection'})`);
  });
  const { data } = description.safeParse(body);
  if (!data) throw new Error(`What answers at ${url} is not "trueforge-bridge proxy" (HTTP ${statusCode})`);
  return { url, ...data };
}
