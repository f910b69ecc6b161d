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
import { getMatches } from './api.js';
import { type Change, evolveFeed, type Feed, type Frame, LIVE_ROWS, NO_FEED, type VerdictRow } from './feed.js';
import { verdictStream } from './verdict-stream.js';

/** Whatever the rate, the page draws no more often than this. */
const DRAW_EVERY_MS = 250;
const MAX_BATCH = 2000;
const MAX_RETRY_MS = 5000;

export type VerdictFilter = Readonly<Record<string, string>>;

const newestPage = (query: VerdictFilter): Observable<Change> =>
  new Observable((subscriber) => {
    getMatches<VerdictRow>('log', { ...query, limit: LIVE_ROWS }, () => !subscriber.closed).then(
      (page) => subscriber.next({ page }),
      (error) => subscriber.error(error),
    );
  });

function changes(query: VerdictFilter): Observable<Change> {
  const connection = verdictStream(query).pipe(
    connect((stream) =>
      merge(
        stream.pipe(
          filter((frame) => frame === 'open'),
          switchMap(() => newestPage(query)),
        ),
        stream.pipe(
          filter((frame): frame is Frame => frame !== 'open'),
          bufferTime(DRAW_EVERY_MS, null, MAX_BATCH),
          filter((frames) => frames.length > 0),
          map((frames) => ({ frames })),
        ),
      ),
    ),
  );
  return connection.pipe(
    catchError((error: Error) =>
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
