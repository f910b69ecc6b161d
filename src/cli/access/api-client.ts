import type { ErrorReply } from '../../service/api/api-error.js';
import { integerVariable, variable } from '../../service/settings/environment.js';
import { localAddresses, urlOf } from '../../service/settings/local-address.js';
import { besideStore, secretIn, tokenIn } from '../../service/settings/token.js';
import { messageOf, UserError } from '../../util/errors.js';
import { jsonOf, within } from '../../util/http/body.js';
import { type Exchange, httpClient, responseOf } from '../../util/http/client.js';
import { type Query, withQuery } from '../../util/http/query.js';
import { baseUrlOf } from '../../util/http/settings.js';

const DEADLINE_MS = 30_000;
const MAX_REPLY_BYTES = 256 * 2 ** 20;

/** No daemon is running, or none answered. */
export class Unreachable extends UserError {}

/** The daemon answered with an error. */
export class Refused extends UserError {
  constructor(
    readonly status: number,
    message: string,
  ) {
    super(message);
  }
}

/** The generated token goes only to an address that a live daemon of the same store has announced. */
function findDaemon(): { url: string; secret: string } {
  const named = variable('BRIDGE_URL');
  const local = localAddresses();
  const url = named ? baseUrlOf('BRIDGE_URL', named) : local[0];
  const secret = secretIn('BRIDGE_KEY') ?? secretIn('BRIDGE_TOKEN');
  if (secret) {
    return {
      secret,
      url: url ?? urlOf(variable('BRIDGE_HOST') ?? '127.0.0.1', integerVariable('BRIDGE_PORT', 8795, 0, 65535)),
    };
  }
  const file = besideStore('token');
  const own = local.find((address) => address === url?.replace('//localhost:', '//127.0.0.1:') || address === url);
  if (file && own) return { url: own, secret: tokenIn(file) };
  if (named || !file) throw new UserError("Set BRIDGE_KEY to a named key, or BRIDGE_TOKEN to the bridge's token.");
  throw new Unreachable(
    'No bridge is running on this store. Run "trueforge-bridge serve", or find a running one with BRIDGE_STORE, or with BRIDGE_URL and BRIDGE_KEY.',
  );
}

const send = httpClient();

interface ApiRequest {
  readonly query?: Query;
  /** Makes it a POST. */
  readonly json?: object;
  readonly headers?: Record<string, string>;
}

/** Sends a request to `/api${path}`, and gives what `read` makes of a successful reply. */
export async function requestApi<Result>(
  path: string,
  { query, json, headers }: ApiRequest,
  read: (exchange: Exchange) => Result | Promise<Result>,
): Promise<Result> {
  const { url, secret } = findDaemon();
  const exchange = send(withQuery(`${url}/api${path}`, query), { ...headers, authorization: `Bearer ${secret}` }, json);
  const reply = async (): Promise<Result> => {
    const { statusCode } = await responseOf(exchange);
    if (statusCode < 300) return read(exchange);
    const { error } = ((await jsonOf(exchange, MAX_REPLY_BYTES)) ?? {}) as Partial<ErrorReply>;
    const message = error?.message ?? `${url} answered with status ${statusCode}. Check BRIDGE_URL.`;
    const fix = statusCode === 401 ? ' Check BRIDGE_KEY and BRIDGE_TOKEN.' : '';
    throw new Refused(statusCode, message + fix);
  };
  try {
    return await within(DEADLINE_MS, exchange, reply());
  } catch (error) {
    if (error instanceof UserError) throw error;
    throw new Unreachable(`Cannot reach the bridge at ${url}: ${messageOf(error)}. Start it, or set BRIDGE_URL.`);
  }
}

async function bodyOf<Reply>(exchange: Exchange): Promise<Reply> {
  const body = await jsonOf(exchange, MAX_REPLY_BYTES);
  if (body === undefined) throw new Error('the reply is not JSON');
  return body as Reply;
}

export const apiGet = <Reply>(path: string, query?: Query): Promise<Reply> =>
  requestApi(path, { query }, bodyOf<Reply>);

export const apiPost = <Reply>(path: string, json: object = {}): Promise<Reply> =>
  requestApi(path, { json }, bodyOf<Reply>);
