import type { IncomingMessage } from 'node:http';
import type { Refusal } from '../../core/keys/refusal.js';
import type { Api, ErrorShape } from './api.js';
import { anthropic } from './apis/anthropic.js';
import { chat } from './apis/chat.js';
import { compaction, FREE, tokenCount } from './apis/companions.js';
import { ANTHROPIC_ERRORS, GOOGLE_ERRORS, OPENAI_ERRORS } from './apis/errors.js';
import { gemini } from './apis/gemini.js';
import { plain } from './apis/plain.js';
import { responses } from './apis/responses.js';
import { ungovernable } from './failures.js';
import { PASSTHROUGH_ROUTES, type PassthroughRoute } from './passthrough/routes.js';
import { type Dialect, isDialect, type Upstream, type Upstreams } from './upstreams.js';

export interface Route {
  readonly upstream: Upstream;
  readonly api: Api;
  /** Costs nothing, so it has no budget and leaves no trace. */
  readonly isFree: boolean;
  /** Below the upstream's base URL. */
  readonly path: string;
  /** Without the question mark. */
  readonly query: string;
  /** Azure OpenAI takes its key in a header of its own. */
  readonly isAzure: boolean;
  /** Azure's name for a model, where the path has one. */
  readonly deployment?: string;
  readonly passthrough?: PassthroughRoute;
  /** The stored file, or the like, that the path names. */
  readonly objectId?: string;
}

export interface NoRoute {
  readonly refusal: Refusal;
  readonly errors: ErrorShape;
}

const ERRORS: Record<Dialect, ErrorShape> = {
  openai: OPENAI_ERRORS,
  anthropic: ANTHROPIC_ERRORS,
  google: GOOGLE_ERRORS,
};

/** The paths on the proxy's port that are for providers, as Fastify takes them. */
export const PROXIED_PATHS = [
  '/v1/*',
  '/v1beta/*',
  '/v1alpha/*',
  '/upload/*',
  '/upstreams/*',
  '/openai/*',
  '/messages',
];

const { raw } = String;
const GOOGLE = '/v1(?:beta|alpha)?';
const GOOGLE_MODEL = raw`${GOOGLE}/(?:models|tunedModels)/\w[\w.-]*`;

/**
 * All that is passed on, with `PASSTHROUGH_ROUTES`, as a method and a path. A path is matched as it was sent, and no pattern takes `%` or a
 * segment of dots, so a provider cannot read it as another route. One with no API is free.
 */
const ROUTES: Record<Dialect, [string, Api?, isFree?: true][]> = {
  openai: [
    ['POST /chat/completions', chat],
    ['POST /responses', responses],
    ['POST /responses/compact', compaction],
    ['POST /embeddings', plain(OPENAI_ERRORS)],
    ['POST /responses/input_tokens', tokenCount, true],
    [raw`GET /models(?:/\w[\w.:@-]*){0,4}|POST /(?:moderations|conversations)`],
  ],
  anthropic: [
    ['POST (?:/v1)?/messages', anthropic],
    [raw`GET /v1/models(?:/\w[\w.:@-]*)?|POST /v1/messages/count_tokens`],
  ],
  google: [
    [`POST ${GOOGLE_MODEL}:(?:generateContent|streamGenerateContent)`, gemini],
    [`POST ${GOOGLE_MODEL}:(?:embedContent|batchEmbedContents)`, plain(GOOGLE_ERRORS)],
    [`GET ${GOOGLE}/models|GET ${GOOGLE_MODEL}|POST ${GOOGLE_MODEL}:countTokens`],
  ],
};

interface Matcher extends Pick<Route, 'api' | 'isFree' | 'passthrough'> {
  readonly pattern: RegExp;
}

function matchersOf(dialect: Dialect): Matcher[] {
  const errors = ERRORS[dialect];
  const whole = (pattern: string): RegExp => new RegExp(`^(?:${pattern})$`);
  return [
    ...ROUTES[dialect].map(([pattern, api, isFree = !api]) => ({
      pattern: whole(pattern),
      api: api ?? FREE[dialect],
      isFree,
    })),
    ...PASSTHROUGH_ROUTES[dialect].map(([pattern, passthrough]) => ({
      pattern: whole(pattern),
      api: plain(errors, passthrough.api),
      isFree: false,
      passthrough,
    })),
  ];
}

const MATCHERS = { openai: matchersOf('openai'), anthropic: matchersOf('anthropic'), google: matchersOf('google') };

/** All three have `/v1/models`, and a key must reach only its own provider, so there the client's headers decide. */
function dialectOf({ headers }: IncomingMessage, path: string, query: string): Dialect {
  if (path === '/v1/chat/completions' || path === '/v1/responses') return 'openai';
  if (path.startsWith('/v1/messages') || path === '/messages') return 'anthropic';
  if (/^\/(?:v1beta|v1alpha|upload)\/|:\w+(?:Contents?|Tokens)$/.test(path)) return 'google';
  if (!path.startsWith('/v1/')) return 'openai';
  if (headers['x-goog-api-key'] || new URLSearchParams(query).has('key')) return 'google';
  return headers['anthropic-version'] || headers['x-api-key'] ? 'anthropic' : 'openai';
}

/** What Azure puts before OpenAI's paths. */
const AZURE = /^(\/openai)?(?:\/v1|\/deployments\/(\w[\w.-]*))?(?=\/)/;

/** Codex falls back to HTTP at once on this status, and on no other. */
const NO_WEBSOCKETS: Refusal = {
  status: 426,
  code: 'unsupported_route',
  message: 'The proxy cannot govern a WebSocket. Send the request over HTTP.',
};

function noUpstream(name: string): NoRoute {
  const variable = `BRIDGE_UPSTREAM_${name === 'azure' ? 'AZURE' : '<NAME>'}_URL`;
  const message = `The proxy has no upstream by that name. Give it one with ${variable}.`;
  return { errors: OPENAI_ERRORS, refusal: { status: 404, code: 'unsupported_route', message } };
}

export function routeOf(request: IncomingMessage, upstreams: Upstreams): Route | NoRoute {
  const [, asked = '', query = ''] = /^([^?]*)\??(.*)$/s.exec(request.url ?? '')!;
  // The AI SDK reads ANTHROPIC_BASE_URL as ending in the version, and Anthropic's own SDK does not.
  const whole = asked === '/messages' ? '/v1/messages' : asked.replace(/^\/openai\//, '/upstreams/azure$&');
  const [prefix, name = dialectOf(request, whole, query)] = /^\/upstreams\/([^/]*)/.exec(whole) ?? [];
  const named = upstreams.get(name);
  if (!named) return noUpstream(name);

  const path = whole.slice((prefix ?? named.path).length);
  const upstream = isDialect(name) ? named : { ...named, api: dialectOf(request, path, query) };
  const errors = ERRORS[upstream.api];
  if (request.headers.upgrade?.toLowerCase() === 'websocket') return { errors, refusal: NO_WEBSOCKETS };

  const [before = '', underOpenai, deployment] = (upstream.api === 'openai' && AZURE.exec(path)) || [];
  const line = `${request.method} ${path.slice(before.length)}`;
  const found = MATCHERS[upstream.api].find(({ pattern }) => pattern.test(line));
  if (!found)
    return { errors, refusal: ungovernable('this route', 'docs/proxy.md lists those that it serves.').refusal };
  if (path.endsWith(':streamGenerateContent') && new URLSearchParams(query).get('alt') !== 'sse') {
    return { errors, refusal: ungovernable('a stream that is one JSON list', 'Add ?alt=sse to the URL.').refusal };
  }
  const isAzure = upstream.api === 'openai' && Boolean(underOpenai ?? deployment ?? query.includes('api-version='));
  const { api, passthrough } = found;
  const isFree = found.isFree || request.method === 'GET';
  const objectId = passthrough && found.pattern.exec(line)?.[1];
  return { upstream, api, isFree, path, query, isAzure, deployment, passthrough, objectId };
}
