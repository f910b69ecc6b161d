import { providerKeyVariable } from '../../adapters/models/access.js';
import { VIRTUAL_PREFIX } from '../../core/keys/issue.js';
import type { Provider } from './admin.js';
import type { Proxy, Upstream } from './proxy.js';

/** Companies that speak OpenAI's chat API, and whose keys must never reach OpenAI. */
const LOOKALIKES = ['fireworks', 'together', 'moonshot', 'alibaba', 'zai'];

/** By a provider's type: its API, and what its `base_url` has after the URL that the API's own SDK would take. */
const APIS = new Map([
  ...['openai', 'custom', ...LOOKALIKES].map((type) => [type, { api: 'openai', version: '' }] as const),
  ['anthropic', { api: 'anthropic', version: '/v1' }],
  ['google-gemini', { api: 'google', version: '/v1beta' }],
] as [string, { api: string; version: string }][]);

/** How a provider stands to the proxy. `locked`: without a valid virtual key, the proxy takes and tells nothing. */
export type Route =
  | { readonly state: 'proxied' | 'locked' }
  | { readonly state: 'movable'; readonly to: string; readonly needsKey: boolean }
  | { readonly state: 'stuck'; readonly why: string; readonly fix: string };

const plain = (url: string): string => url.replace(/\/+$/, '');

function normal(text: string): string {
  if (!URL.canParse(text)) return text;
  const url = new URL(text);
  if (url.hostname === 'localhost') url.hostname = '127.0.0.1';
  return plain(url.href);
}

/** With no password or query, which may be a key. */
export function shownUrl({ manifest: { base_url } }: Provider): string {
  const url = base_url && URL.canParse(base_url) ? new URL(base_url) : undefined;
  return url ? url.origin + plain(url.pathname) : 'an unknown address';
}

/** Redaction leaves a key's first three characters. */
const hasVirtualKey = ({ manifest }: Provider): boolean => manifest.auth?.api_key?.startsWith(VIRTUAL_PREFIX) ?? false;

const stuck = (why: string, fix: string): Route => ({ state: 'stuck', why, fix });

function addUpstream({ name }: Provider, api: string): string {
  const isOwn = api === 'openai' && name !== 'openai';
  const variable = isOwn ? `UPSTREAM_${name.replace(/\W/g, '_')}` : api;
  const caution = isOwn ? '' : ' The keys of all who use that upstream then go there too.';
  return `Start the proxy with BRIDGE_${variable.toUpperCase()}_URL set to this provider's real address.${caution}`;
}

function through(proxy: Proxy, upstream: Upstream, provider: Provider, to: string, alreadyThere: boolean): Route {
  const needsKey = proxy.accepts !== 'own_key';
  if (LOOKALIKES.includes(provider.manifest.type) && /^https:\/\/api\.openai\.com(\/|$)/.test(upstream.url ?? '')) {
    return stuck('That leads to OpenAI, which is another company.', 'Put its own address back, and change its key.');
  }
  if (!needsKey && !provider.manifest.auth?.api_key) {
    return stuck('It has no key, and the proxy refuses a request with none.', 'Give it a key, even a made-up one.');
  }
  if (alreadyThere && needsKey === hasVirtualKey(provider)) return { state: 'proxied' };
  if (proxy.accepts === 'nothing') return { state: 'locked' };
  if (needsKey && !upstream.has_key) {
    return stuck(
      'The proxy needs a virtual key, and holds no key of this provider.',
      `Start the proxy with ${providerKeyVariable(upstream.name)} set to it.`,
    );
  }
  if (!needsKey && hasVirtualKey(provider)) {
    return stuck('Its key is a virtual key, and the proxy knows of none.', "Give it the provider's own key.");
  }
  return { state: 'movable', to, needsKey };
}

/**
 * A provider may move only to an upstream of the proxy that is the very address it uses now. Its key and its prompts
 * then end up where they always did. Its type proves nothing, since any type's address can be changed.
 */
export function routeOf(provider: Provider, proxy: Proxy): Route {
  const { type, base_url } = provider.manifest;
  const { api, version } = APIS.get(type) ?? {};
  if (!api) return stuck(`The proxy does not speak the API of a provider of type "${type}".`, 'Use another provider.');
  const uses = (url: string): boolean => normal(url) === normal(base_url ?? '');
  const entrance = ({ path }: Upstream): string => proxy.url + path + version;
  const upstreams = Object.entries(proxy.upstreams)
    .map(([name, upstream]) => ({ ...upstream, name }))
    .filter((upstream) => upstream.api === api);

  const present = upstreams.find((upstream) => uses(entrance(upstream)));
  if (present) return through(proxy, present, provider, entrance(present), true);
  if (proxy.accepts === 'nothing') return { state: 'locked' };
  const routes = upstreams
    .filter(({ url }) => url !== undefined && uses(plain(url) + version))
    .map((upstream) => through(proxy, upstream, provider, entrance(upstream), false));
  return (
    routes.find(({ state }) => state === 'movable') ??
    routes[0] ??
    stuck('The proxy has no upstream there, and would send its key elsewhere.', addUpstream(provider, api))
  );
}
