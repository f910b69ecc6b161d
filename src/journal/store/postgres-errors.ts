import pg from 'pg';
import { StoreAwayError } from './backend.js';

/** A lost connection, a lack of resources, a shutdown, a stalled transaction, a wait for the lock, and a former primary. */
const PASSING_FAULT = /^(08|53|57|25P03|55P03|25006)/;

/** What is wrong, and the fix, where the server is there and its address is right. */
const CAUSES: readonly [sign: RegExp, what: string, fix: string][] = [
  [/ 25006$/, 'is read-only', 'BRIDGE_STORE must lead to the primary.'],
  [
    /unsupported startup parameter/,
    'is behind a pooler that refuses a setting in the URL',
    'Take "options" out of BRIDGE_STORE, and choose the schema with ALTER ROLE name SET search_path = schema.',
  ],
  [/ 08P01$/, 'refused the connection', "Check BRIDGE_STORE, and the pooler's settings if there is one."],
  [/ 53100$/, 'has a full disk', 'Free some space there.'],
  [/ 53300$/, 'has no connection to spare', 'Raise its max_connections, or use a pooler.'],
  [/client password must be/, 'asks for a password', 'Put it in BRIDGE_STORE or PGPASSWORD.'],
  [/does not support SSL/, 'has no TLS', 'Turn it on there, or set sslmode=disable in BRIDGE_STORE.'],
  [/ERR_TLS_CERT_ALTNAME_INVALID$/, "has another host's certificate", 'Use the name that it holds in BRIDGE_STORE.'],
  [/certificate/, 'is not trusted', "Add sslrootcert=FILE, with its authority's certificate, to BRIDGE_STORE."],
];

/** The server refused the statement, and the connection is as good as before. */
export const isLasting = (error: unknown): boolean =>
  error instanceof pg.DatabaseError && !PASSING_FAULT.test(error.code ?? '');

export function explained(error: unknown, name: string): unknown {
  if (isLasting(error)) return error;
  const { message, code } = error as NodeJS.ErrnoException;
  const [, what = 'is not answering', fix = 'Check the database, and BRIDGE_STORE.'] =
    CAUSES.find(([sign]) => sign.test(`${message} ${code}`)) ?? [];
  return new StoreAwayError(`${name} ${what}: ${message || code}. ${fix}`);
}
