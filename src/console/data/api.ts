import { BehaviorSubject } from 'rxjs';
import type { ErrorReply } from '../../service/api/api-error.js';
import type { List } from '../../service/api/input.js';
import { parseJsonOrThrow } from '../../util/json.js';

const DEADLINE_MS = 30_000;
const BAD_ADDRESS = 'The bridge does not accept this search or filter. Change it, or check the link.';

export type Query = Record<string, string | number | undefined>;

/** `status` is 0 when no reply came. */
export class ApiError extends Error {
  constructor(
    readonly status: number,
    message: string,
  ) {
    super(message);
  }

  /** The one reason for refusing a key that the sign-in form cannot put better itself. */
  get isExpiry(): boolean {
    return this.status === 401 && this.message.includes('expired at');
  }
}

/** The token or key, kept for this tab alone. Unlike a cookie, it goes with no request that another site makes. */
export const secret = new BehaviorSubject(sessionStorage.getItem('secret'));
secret.subscribe((value) => (value ? sessionStorage.setItem('secret', value) : sessionStorage.removeItem('secret')));

/** For the sign-in form. It is set ahead for a secret from a link, and cleared once a secret has been accepted. */
export const whySignedOut = new BehaviorSubject<string | undefined>(undefined);

export function signOut(why: string): void {
  whySignedOut.next(why);
  secret.next(null);
}

/** The browser would refuse to put anything else in a header. */
export const isSendable = (text: string): boolean => /^[!-~]+$/.test(text);

export function withQuery(path: string, query: Query = {}): string {
  const given = Object.entries(query).filter(([, value]) => value !== undefined && value !== '');
  return given.length > 0 ? `${path}?${new URLSearchParams(given as string[][])}` : path;
}

/** Resolves only with a success. The address is relative, so the console also works under a path prefix. */
export async function send(path: string, init: RequestInit, bearer = secret.value): Promise<Response> {
  const headers = { authorization: `Bearer ${bearer}`, ...(init.body && { 'content-type': 'application/json' }) };
  const reply = await fetch(`api/${path}`, { ...init, headers, cache: 'no-store' }).catch(() => {
    throw new ApiError(0, 'The bridge did not answer.');
  });
  if (reply.ok && whySignedOut.value && (bearer === secret.value || path === 'me')) whySignedOut.next(undefined);
  if (reply.ok) return reply;
  const body = (await reply.json().catch(() => undefined)) as Partial<ErrorReply> | undefined;
  const message = body?.error?.message ?? `The bridge answered ${reply.status}.`;
  // All that a read sends comes from the address, and the API's own words are for programmers.
  const error = new ApiError(reply.status, reply.status === 400 && !init.body ? BAD_ADDRESS : message);
  if (reply.status === 401 && bearer === secret.value)
    signOut(error.isExpiry ? message : (whySignedOut.value ?? `You were signed out. ${message}`));
  throw error;
}

async function exchange<Reply>(path: string, init: RequestInit, deadlineMs = DEADLINE_MS): Promise<Reply> {
  const reply = await send(path, { ...init, signal: AbortSignal.timeout(deadlineMs) });
  return parseJsonOrThrow(await reply.text()) as Reply;
}

export const get = <Reply>(path: string, query?: Query, deadlineMs?: number): Promise<Reply> =>
  exchange(withQuery(path, query), {}, deadlineMs);

export const post = <Reply>(path: string, body: object): Promise<Reply> =>
  exchange(path, { method: 'POST', body: JSON.stringify(body) });

/** Saves a reply as a file. A plain link would not carry the key. */
export async function download(path: string, query: Query, name: string): Promise<void> {
  const reply = await send(withQuery(path, query), {});
  const file = await reply.blob().catch(() => Promise.reject(new ApiError(0, 'The download was cut short.')));
  const href = URL.createObjectURL(file);
  Object.assign(document.createElement('a'), { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), DEADLINE_MS);
}

/** The bridge bounds its work for one page, so a rare match can lie several empty pages back. */
export async function getMatches<Item>(path: string, query: Query, wanted = () => true): Promise<List<Item>> {
  let page = await get<List<Item>>(path, query);
  while (page.data.length === 0 && page.next && wanted()) page = await get(path, { ...query, before: page.next });
  return page;
}
