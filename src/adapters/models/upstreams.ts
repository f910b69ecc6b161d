import type { Access } from './access.js';
import type { Refusal } from '../../core/keys/refusal.js';

/** Whose routes, key header and errors an upstream has. */
export type Dialect = 'openai' | 'anthropic' | 'google';

/** A provider that the operator has named. Requests go to these, and nowhere else. */
export interface Upstream {
  readonly name: string;
  readonly api: Dialect;
  /** The base URL, as the provider's own SDK takes it. */
  readonly url: string;
  readonly origin: string;
  /** The path of `url`. */
  readonly base: string;
  /** The path on the proxy that stands for `url`. */
  readonly path: string;
}

export const DEFAULT_URLS: Record<Dialect, string> = {
  openai: 'https://api.openai.com/v1',
  anthropic: 'https://api.anthropic.com',
  google: 'https://generativelanguage.googleapis.com',
};

const PROVIDER_AT = new Map(Object.entries(DEFAULT_URLS).map(([api, url]) => [url, api]));

export const isDialect = (name: string): name is Dialect => Object.hasOwn(DEFAULT_URLS, name);

/** An upstream with any name but the three usual ones is listed as OpenAI's, and is spoken to as each request asks. */
export function upstreamAt(name: string, { origin, pathname }: URL): Upstream {
  const base = pathname.replace(/\/+$/, '');
  const path = name === 'openai' ? '/v1' : isDialect(name) ? '' : `/upstreams/${name}`;
  return { name, api: isDialect(name) ? name : 'openai', url: origin + base, origin, base, path };
}

const VERSION = /\/v1(?:beta|alpha)?$/;

/** SDKs differ on whether the version, and Azure's `/openai`, belong to the base URL. They are sent once either way. */
export function pathAt({ base }: Upstream, path: string): string {
  if (path.startsWith('/openai/')) return base.replace(/\/openai(?:\/v1)?$/, '') + path;
  return (/^(?:\/upload)?\/v1(?:beta|alpha)?\//.test(path) ? base.replace(VERSION, '') : base) + path;
}

const KEY_FORMS: [RegExp, string][] = [
  [/^sk-ant-/, 'anthropic'],
  [/^AIza/, 'google'],
  [/^sk-(?:proj|svcacct|admin)-/, 'openai'],
  [/^(?:sk-or-|gsk_|xai-|pplx-|hf_)/, 'another provider'],
];

/** A client that is given the wrong path would hand its key to a rival. An operator's own URL may take any key. */
export function refusalOfForeignKey({ url }: Upstream, key = ''): Refusal | undefined {
  const api = PROVIDER_AT.get(url);
  const owner = api && KEY_FORMS.find(([form]) => form.test(key))?.[1];
  if (owner === undefined || owner === api) return undefined;
  const message = `This key is for ${owner}, and this path goes to ${api}. docs/proxy.md has each provider's base URL.`;
  return { status: 401, code: 'foreign_key', message };
}

export type Upstreams = ReadonlyMap<string, Upstream>;

/** The reply to `GET /upstreams`. */
export interface UpstreamsReply {
  readonly accepts: Awaited<ReturnType<Access['accepts']>>;
  /** `url` may be an internal address, and is shown only to those who can use the proxy. */
  readonly upstreams: Record<string, { api: Dialect; path: string; url?: string; has_key: boolean }>;
}

export async function describeUpstreams(upstreams: Upstreams, access: Access, key?: string): Promise<UpstreamsReply> {
  const accepts = await access.accepts(key);
  const described = [...upstreams.values()].map(
    ({ name, api, path, url }) =>
      [name, { api, path, url: accepts === 'nothing' ? undefined : url, has_key: access.holdsKeyOf(name) }] as const,
  );
  return { accepts, upstreams: Object.fromEntries(described) };
}
