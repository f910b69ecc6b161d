import { GatewayError } from './errors.js';

export interface RequestTarget {
  /** One spelling for all that reach the same route. It is the one that is forwarded. */
  readonly path: string;
  /** Decoded, with no leading empty one. */
  readonly segments: readonly string[];
  /** With its question mark, or empty. */
  readonly search: string;
}

const UNRESERVED = /[\w.~-]/;

const decodeUnreserved = (path: string): string =>
  path.replace(/%[\da-f]{2}/gi, (escape) => {
    const character = String.fromCharCode(parseInt(escape.slice(1), 16));
    return UNRESERVED.test(character) ? character : escape;
  });

/**
 * Reads a request's target as TrueForge's router does: first as a URL, which resolves dot segments, turns backslashes
 * and drops a fragment, and then decoded once. Empty segments and capitals stay, as they reach no route there either.
 */
export function parseTarget(target: string): RequestTarget {
  try {
    // Not resolved against a base, which would read the start of `//a/b` as a host.
    const { protocol, pathname, search } = new URL(target.startsWith('/') ? `http://gateway${target}` : target);
    if (!/^https?:$/.test(protocol)) throw new TypeError('Not HTTP');
    // This throws on a stray `%`, which could otherwise join the characters decoded after it into a new escape.
    const segments = pathname.slice(1).split('/').map(decodeURIComponent);
    return { path: decodeUnreserved(pathname), segments, search };
  } catch {
    throw new GatewayError(400, "The request's path is not a valid URL path. Check its percent-encoding.");
  }
}
