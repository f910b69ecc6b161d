import { unreadableAnswer } from '../failures.js';
import { type Json, objectsOf, textOf } from '../json.js';
import type { Dialect } from '../upstreams.js';

const MAX_PAGES = 200;
const LISTS = ['data', 'files', 'fileSearchStores'];

const itemsOf = (page: Json): Json[] => LISTS.flatMap((list) => objectsOf(page[list]));

/** The query parameter, and its value, that asks for the page after this one. */
function cursorAfter(page: Json, dialect: Dialect): [string, string] | undefined {
  const token = textOf(page.nextPageToken ?? page.next_page);
  if (token) return [dialect === 'google' ? 'pageToken' : 'page', token];
  const last = page.has_more ? textOf(itemsOf(page).at(-1)?.id) : undefined;
  return last ? [dialect === 'openai' ? 'after' : 'after_id', last] : undefined;
}

export interface Listing {
  readonly dialect: Dialect;
  readonly query: string;
  readonly pageSize: number;
  readonly isOwn: (id: unknown) => boolean;
}

/**
 * All of the caller's items, as one page. Filtering page by page would leave empty ones, at which the SDKs stop.
 * Resolves with nothing once `read` does.
 */
export async function ownPage(
  { dialect, query, pageSize, isOwn }: Listing,
  read: (query: string) => Promise<Json | undefined>,
): Promise<Json | undefined> {
  const asked = new URLSearchParams(query);
  asked.set(dialect === 'google' ? 'pageSize' : 'limit', String(pageSize));
  const own: Json[] = [];
  let list = dialect === 'google' ? 'files' : 'data';
  for (let pages = 0; pages < MAX_PAGES; pages++) {
    const page = await read(asked.toString());
    if (!page) return undefined;
    list = LISTS.find((name) => name in page) ?? list;
    own.push(...itemsOf(page).filter(({ id, name }) => isOwn(id ?? name)));
    const cursor = cursorAfter(page, dialect);
    if (cursor) asked.set(...cursor);
    else if (dialect === 'google') return { [list]: own };
    else {
      const [first_id, last_id] = [own[0]?.id ?? null, own.at(-1)?.id ?? null];
      return { object: page.object, data: own, first_id, last_id, has_more: false, next_page: null };
    }
  }
  throw unreadableAnswer(`its list has over ${MAX_PAGES} pages`);
}
