import type { IncomingHttpHeaders, IncomingMessage } from 'node:http';
import { cutText, maskText } from '../../core/input/mask.js';
import { VIRTUAL_PREFIX } from '../../core/keys/issue.js';
import { SECRET } from '../../scanning/secrets/mask-text.js';
import { type Headers, HOP_BY_HOP, withoutHeaders } from '../../util/http/headers.js';
import type { Route } from './routes.js';
import { type Dialect, pathAt } from './upstreams.js';

export type { Headers };

/** These describe one connection or one encoding of a body, and the proxy makes its own. */
const OF_ONE_HOP = [...HOP_BY_HOP, 'content-length', 'content-encoding'];

const KEY_HEADERS = ['authorization', 'x-api-key', 'x-goog-api-key', 'api-key'];

const NOT_FOR_PROVIDERS = new Set([
  ...OF_ONE_HOP,
  ...['host', 'expect', 'accept-encoding', 'cookie', 'forwarded', 'x-forwarded-host'],
  ...['x-http-method-override', 'x-http-method', 'x-method-override'],
  ...['x-session-id', 'x-workspace-id', 'x-loop-run-id', 'x-intutic-harness'],
]);

/** With a virtual key, the client has no say in whose account is charged. */
const NOT_WITH_HELD_KEY = new Set([
  ...NOT_FOR_PROVIDERS,
  ...KEY_HEADERS,
  ...['openai-organization', 'openai-project', 'x-goog-user-project', 'anthropic-workspace-id'],
]);

const NOT_FOR_CLIENTS = new Set([...OF_ONE_HOP, 'set-cookie', 'alt-svc', 'strict-transport-security']);

/** A virtual key comes first wherever it is, so that it is never passed on beside another key. */
export function apiKeyIn(headers: IncomingHttpHeaders, query = ''): string | undefined {
  const keys = KEY_HEADERS.map((name) => headers[name]?.toString().replace(/^Bearer(?: +|$)/i, ''));
  if (query) keys.push(...new URLSearchParams(query).getAll('key'));
  return keys.find((key) => key?.startsWith(VIRTUAL_PREFIX)) ?? keys.find(Boolean);
}

/** The bridge's own header, Claude Code's, and Codex's new and old ones. Gemini CLI sends none. */
export const sessionIdIn = (headers: IncomingHttpHeaders): unknown =>
  headers['x-session-id'] || headers['x-claude-code-session-id'] || headers['session-id'] || headers.session_id;

const KEY_HEADER: Record<Dialect, (key: string) => Headers> = {
  openai: (key) => ({ authorization: `Bearer ${key}` }),
  anthropic: (key) => ({ 'x-api-key': key }),
  google: (key) => ({ 'x-goog-api-key': key }),
};

/** Where a request goes and what it says of itself, with `heldKey` in place of every key of the client's. */
export interface Envelope {
  readonly origin: string;
  readonly method: string;
  readonly path: string;
  readonly headers: Headers;
}

export function envelopeOf(request: IncomingMessage, route: Route, heldKey: string | undefined): Envelope {
  const { upstream, path } = route;
  const headers = withoutHeaders(request.headers, heldKey ? NOT_WITH_HELD_KEY : NOT_FOR_PROVIDERS);
  headers['accept-encoding'] = 'identity';
  let { query } = route;
  if (heldKey) {
    Object.assign(headers, route.isAzure ? { 'api-key': heldKey } : KEY_HEADER[upstream.api](heldKey));
    query &&= new URLSearchParams([...new URLSearchParams(query)].filter(([name]) => name !== 'key')).toString();
  }
  const { method = 'GET' } = request;
  return { origin: upstream.origin, method, path: pathAt(upstream, path) + (query && `?${query}`), headers };
}

/** Some providers quote in an error the key that they reject. */
export const withoutKey = <Text extends string | Buffer>(error: Text, heldKey: string | undefined): Text | string =>
  heldKey !== undefined && error.includes(heldKey) ? error.toString().replaceAll(heldKey, SECRET) : error;

export const forClient = (headers: Headers): Headers => withoutHeaders(headers, NOT_FOR_CLIENTS);

const MAX_LABEL = 256;

/** A name of the client's choosing, made fit for the journal. */
export const labelOf = (text: unknown): string | undefined =>
  typeof text === 'string' && text !== '' ? cutText(maskText(cutText(text, 4 * MAX_LABEL)), MAX_LABEL) : undefined;
