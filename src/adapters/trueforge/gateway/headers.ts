import type { IncomingHttpHeaders } from 'node:http';
import { type Headers, HOP_BY_HOP, withoutHeaders } from '../../../util/http/headers.js';
import type { Credentials } from '../api/http.js';

export const credentialsIn = ({ authorization, cookie }: IncomingHttpHeaders): Credentials => ({
  authorization,
  cookie,
});

/** From 0.185 these add tools, skills or servers to one turn, outside the spec that makes tools pause. */
export const isInlineResource = (name: string): boolean => name.startsWith('x-tfg-');

const NOT_FOR_CLIENTS = new Set([...HOP_BY_HOP, 'alt-svc']);

const NOT_FOR_TRUEFORGE = new Set([
  ...HOP_BY_HOP,
  ...['host', 'expect'],
  // TrueForge ignores them, but a proxy in front of it might turn a read into a write.
  ...['x-http-method-override', 'x-http-method', 'x-method-override', 'x-original-url', 'x-rewrite-url'],
]);

/** `Connection` can name more headers that are for one hop only. */
function endToEnd(headers: Headers, dropped: ReadonlySet<string>): Headers {
  const named = String(headers.connection ?? '')
    .toLowerCase()
    .split(/\s*,\s*/);
  return withoutHeaders(headers, { has: (name) => dropped.has(name) || named.includes(name) });
}

export const forTrueForge = (headers: Headers): Headers => endToEnd(headers, NOT_FOR_TRUEFORGE);

export const forClient = (headers: Headers): Headers => endToEnd(headers, NOT_FOR_CLIENTS);

const OF_THE_BODY = new Set(['content-length', 'content-type', 'content-encoding', 'content-md5', 'content-digest']);

/** For a request whose body is dropped or written anew. */
export const withoutBodyHeaders = (headers: Headers): Headers => withoutHeaders(headers, OF_THE_BODY);
