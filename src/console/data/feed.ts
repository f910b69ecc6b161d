import type { Verdict } from '../../journal/events.js';
import type { List } from '../../service/api/input.js';
import { parseJsonOrThrow } from '../../util/json.js';

/** Whatever the rate, the feed keeps no more rows than this. */
export const LIVE_ROWS = 25;

/** Left unparsed, since at a high rate most are never shown. */
export interface Frame {
  readonly seq: number;
  readonly json: string;
}

export type VerdictRow = Verdict & { readonly seq: number };

export interface Feed extends List<VerdictRow> {
  readonly status: 'loading' | 'live' | 'reconnecting';
  readonly error?: Error;
  /** How many have come from the stream, drawn or not. */
  readonly arrived: number;
}

export type Change = { frames: readonly Frame[] } | { page: List<VerdictRow> } | { error: Error };

export const NO_FEED: Feed = { status: 'loading', data: [], arrived: 0 };

function trimmed(data: readonly VerdictRow[], next: number | undefined): List<VerdictRow> {
  return { data: data.slice(0, LIVE_ROWS), next: data.length > LIVE_ROWS ? data[LIVE_ROWS - 1]?.seq : next };
}

/** The stream opens before the journal is read, so the two may overlap but leave no gap. */
export function evolveFeed(feed: Feed, change: Change): Feed {
  if ('error' in change) return { ...feed, status: 'reconnecting', error: change.error };
  if ('page' in change) {
    const { data, next } = change.page;
    const newer = feed.data.filter(({ seq }) => seq > (data[0]?.seq ?? 0));
    return { status: 'live', arrived: feed.arrived, ...trimmed([...newer, ...data], next) };
  }
  const fresh = change.frames.filter(({ seq }) => seq > (feed.data[0]?.seq ?? 0));
  const rows = fresh.slice(-LIVE_ROWS - 1).map(({ seq, json }) => ({ ...(parseJsonOrThrow(json) as Verdict), seq }));
  return { ...feed, arrived: feed.arrived + fresh.length, ...trimmed([...rows.reverse(), ...feed.data], feed.next) };
}
