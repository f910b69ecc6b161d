import { z } from 'zod';
import { askOwnService } from './own-service.js';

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

export async function askProxy(url: string, trueforgeUrl: string, virtualKey: string | undefined): Promise<Proxy> {
  const { statusCode, body } = await askOwnService({
    name: 'proxy',
    url,
    path: '/upstreams',
    trueforgeUrl,
    key: virtualKey,
  });
  const { data } = description.safeParse(body);
  if (!data) throw new Error(`What answers at ${url} is not "trueforge-bridge proxy" (HTTP ${statusCode})`);
  return { url, ...data };
}
