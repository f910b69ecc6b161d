import {
  bufferTime,
  catchError,
  concat,
  connect,
  EMPTY,
  filter,
  fromEvent,
  map,
  merge,
  Observable,
  of,
  retry,
  scan,
  startWith,
  switchMap,
  throwError,
  timer,
} from 'rxjs';
import type { Verdict } from '../../journal/events.js';
import type { List } from '../../server/input.js';
import { type ApiError, getMatches } from './api.js';
import { type Frame, verdictStream } from './verdict-stream.js';

/** Whatever the rate, the page draws at most this many rows, this often. */
export const LIVE_ROWS = 50;
const DRAW_EVERY_MS = 200;
const MAX_BATCH = 2000;
const MAX_RETRY_MS = 5000;

export type VerdictRow = Verdict & { readonly seq: number };

export type VerdictFilter = { readonly q?: string; readonly decision?: string };

export interface Feed extends List<VerdictRow> {
  readonly status: 'loading' | 'live' | 'reconnecting';
  readonly error?: ApiError;
  /** How many have come from the stream, drawn or not. */
  readonly arrived: number;
}

export type Change = { frames: readonly Frame[] } | { page: List<VerdictRow> } | { error: ApiError };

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
  const rows = fresh.slice(-LIVE_ROWS - 1).map(({ seq, json }) => ({ ...(JSON.parse(json) as Verdict), seq }));
  return { ...feed, arrived: feed.arrived + fresh.length, ...trimmed([...rows.reverse(), ...feed.data], feed.next) };
}

const newestPage = (query: VerdictFilter): Observable<Change> =>
  new Observable((subscriber) => {
    getMatches<VerdictRow>('log', { ...query, limit: LIVE_ROWS }, () => !subscriber.closed).then(
      (page) => subscriber.next({ page }),
      (error) => subscriber.error(error),
    );
  });

function changes({ q = '', decision }: VerdictFilter): Observable<Change> {
  const sought = q.toLowerCase();
  const connection = verdictStream({ decision }).pipe(
    connect((stream) =>
      merge(
        stream.pipe(
          filter((frame) => frame === 'open'),
          switchMap(() => newestPage({ q, decision })),
        ),
        stream.pipe(
          filter((frame): frame is Frame => frame !== 'open' && (!sought || frame.json.toLowerCase().includes(sought))),
          bufferTime(DRAW_EVERY_MS, null, MAX_BATCH),
          filter((frames) => frames.length > 0),
          map((frames) => ({ frames })),
        ),
      ),
    ),
  );
  return connection.pipe(
    catchError((error: ApiError) =>
      concat(
        of({ error }),
        throwError(() => error),
      ),
    ),
    retry({ delay: (_error, attempt) => timer(Math.min(MAX_RETRY_MS, attempt * 1000)) }),
  );
}

/** The newest matching verdicts. A hidden tab lets go of its stream, as a browser has only six connections to a host. */
export const verdictFeed = (query: VerdictFilter): Observable<Feed> =>
  fromEvent(document, 'visibilitychange').pipe(
    startWith(undefined),
    switchMap(() => (document.hidden ? EMPTY : changes(query))),
    scan(evolveFeed, NO_FEED),
  );
