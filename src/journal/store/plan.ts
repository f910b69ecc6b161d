import { type SelectQueryBuilder, sql, type SqlBool } from 'kysely';
import type { EntryFilter } from '../journal.js';
import type { Backend } from './backend.js';
import { columnText, topicsOf } from './columns.js';
import type { Sized } from './large-rows.js';
import { mayBePackedAway } from './packing.js';
import type { Tables } from './schema.js';
import { type StoredEntry, toLink } from './stored.js';

export type EntryQuery = SelectQueryBuilder<Tables, 'entries', Sized>;

/** How to find what a filter matches. */
export interface Plan {
  readonly query: EntryQuery;
  /** The index that holds every match, and its keys. Without one, the table is walked. */
  readonly index?: { readonly column: 'session_id' | 'topic'; readonly keys: readonly string[] };
  /** How many rows one query may go through. Absent if all of them match, as its limit then bounds the work. */
  readonly stride?: number;
  readonly accepts: (row: StoredEntry) => boolean;
}

/** Each takes some milliseconds, for which SQLite holds up the event loop. */
const STRIDE = 8000;
const TEXT_STRIDE = 1000;

/**
 * The databases agree on the case of ASCII alone, and see only the packed event. So they look for the longest part that
 * neither hides, and the rest is checked here.
 */
function likePattern(needle: string): string {
  const parts = (needle.match(/[^\x7f-\uffff",:[\]{}]{1,100}/g) ?? []).filter((part) => !mayBePackedAway(part));
  const longest = parts.reduce((best, part) => (part.length > best.length ? part : best), '');
  return `%${longest.replace(/[!%_]/g, '!$&')}%`;
}

function indexFor(filter: EntryFilter): Plan['index'] {
  if (filter.sessionId !== undefined) return { column: 'session_id', keys: [columnText(filter.sessionId)] };
  const topics = topicsOf(filter);
  return topics && { column: 'topic', keys: topics };
}

export function planOf(all: EntryQuery, filter: EntryFilter, like: Backend['like']): Plan {
  const { events, tool, decision, contains, since, until } = filter;
  const index = indexFor(filter);
  const indexed = index ? all.where(index.column, 'in', index.keys) : all;
  const needle = contains && JSON.stringify(contains).slice(1, -1).toLowerCase();

  let query = indexed;
  if (events && (index?.column !== 'topic' || decision)) query = query.where('event', 'in', events);
  if (tool !== undefined)
    query = query.where((is) => is('tool', '=', columnText(tool)).or('qualified_tool', '=', columnText(tool)));
  if (decision) query = query.where('decision', '=', decision);
  if (since) query = query.where('at', '>=', since.getTime());
  if (until) query = query.where('at', '<=', until.getTime());
  if (!needle) return { query, index, stride: query === indexed ? undefined : STRIDE, accepts: () => true };
  const holds = sql`${sql.raw(like)} ${likePattern(needle)} escape '!'`;
  return {
    query: query.where(sql<SqlBool>`(body ${holds} or session_id ${holds})`),
    index,
    stride: TEXT_STRIDE,
    accepts: (row) => toLink(row).body.toLowerCase().includes(needle),
  };
}
