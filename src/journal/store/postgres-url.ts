import pg from 'pg';
import { UserError } from '../../util/errors.js';
import { isLoopback } from '../../util/loopback.js';

export interface Address {
  readonly url: string;
  /** Fit for a message: it holds no password. */
  readonly name: string;
}

/** An `@` after the host means that a password's `/`, `?` or `#` ended it early, and a part of that would be shown. */
const WELL_FORMED = /^\w+:\/\/[^/?#]*([/?][^@#]*)?$/;

/**
 * Hosted databases hand out `sslmode=require`. pg verifies the server under that too, but warns at length that it will
 * cease to. It also takes libpq's `system` for the name of a file.
 */
const withVerifiedTls = (url: string): string =>
  url
    .replace(/(?<=[?&]sslmode=)(allow|prefer|require|verify-ca)(?=&|$)/, 'verify-full')
    .replace(/(?<=[?&])sslrootcert=system(?=&|$)/, 'sslmode=verify-full');

/** Whoever can alter the traffic can approve calls, so another machine is reached over TLS unless the operator says otherwise. */
function withTlsByDefault(url: string, { host, ssl }: pg.Client): string {
  const isChosen = ssl || /[?&]ssl(mode)?=[^&]/.test(url);
  const isLocal = host.startsWith('/') || isLoopback(host.replace(/^\[|\]$/g, ''));
  return isChosen || isLocal ? url : `${url}${url.includes('?') ? '&' : '?'}sslmode=verify-full`;
}

export function addressOf(location: string): Address {
  try {
    if (!WELL_FORMED.test(location)) throw new Error();
    const url = withVerifiedTls(location);
    const client = new pg.Client(url);
    const { host, port, database } = client;
    return { url: withTlsByDefault(url, client), name: `PostgreSQL database ${database} on ${host}:${port}` };
  } catch (error) {
    const { path } = error as NodeJS.ErrnoException;
    throw new UserError(
      path
        ? `BRIDGE_STORE names a certificate or key, ${path}, that cannot be read.`
        : 'BRIDGE_STORE is not a valid URL. Write postgres://user:password@host:5432/database, and percent-encode any @ / ? # or % in its parts.',
    );
  }
}
